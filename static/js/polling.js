// @ts-check
// Keeps a page up to date by asking again.
import { throttled } from "./dom.js";

/**
 * Loads now, and again every few seconds while the page can be seen.
 * @param {number} seconds
 * @param {() => Promise<void>} load
 * @returns {() => void} Loads again at once.
 */
export function poll(seconds, load) {
  const reload = throttled(100, load);
  function reloadIfSeen() {
    if (!document.hidden) {
      reload();
    }
  }
  setInterval(reloadIfSeen, 1000 * seconds);
  document.addEventListener("visibilitychange", reloadIfSeen);
  reload();
  return reload;
}

/**
 * @param {unknown} error One that a call of the API has thrown.
 * @returns {string} The server's reason, if it has refused. Any other error is thrown on.
 */
export function refusalOf(error) {
  const { status, message } = /** @type {{status: number, message: string}} */ (error);
  if (!(status >= 400 && status < 500)) {
    throw error;
  }
  return message;
}
