import { api, apiPrefix } from "./api.js";

const isDeleted = (job) => api("GET", `/jobs/${job}`).then(() => false, (error) => error.status === 404);

/**
 * Delivers every event of a job once and in order, across any number of dropped connections.
 * @param {string} job
 * @param {(event: object) => void} onEvent
 * @param {(connected: boolean) => void} onConnection
 */
export function follow(job, onEvent, onConnection) {
  let after = 0;
  let pause = 250;
  const connect = () => {
    const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}${apiPrefix}/jobs/${job}/stream?after=${after}`);
    socket.onopen = () => {
      pause = 250;
      onConnection(true);
    };
    socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      after = event.seq;
      onEvent(event);
    };
    socket.onclose = async ({ code }) => {
      if (code !== 1000) onConnection(false);
      // A browser does not tell why a socket was refused, so the job may have gone while this one was closed.
      if (code === 1000 || (await isDeleted(job))) return location.replace("/jobs#deleted");
      setTimeout(connect, (pause = Math.min(2 * pause, 4000)));
    };
  };
  connect();
}
