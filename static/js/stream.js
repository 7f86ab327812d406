import { apiPrefix } from "./api.js";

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
    socket.onclose = ({ code }) => {
      if (code === 1000) return location.assign("/jobs"); // The job was deleted.
      onConnection(false);
      setTimeout(connect, (pause = Math.min(2 * pause, 4000)));
    };
  };
  connect();
}
