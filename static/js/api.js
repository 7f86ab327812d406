export const apiPrefix = "/api/v1";

/**
 * The query for a job's newest figure. The server ignores it, and the browser fetches the figure again whenever it
 * changes. To name the episode would ask for a checkpoint that a running job may have dropped by then.
 * @param {...(number | string)} counts
 */
export const newestAfter = (...counts) => ({ after: counts.join("-") });

/** Its status is 0 if the server did not answer, and `passing` says that the same request may succeed later. */
const failure = (status, message, code) => Object.assign(new Error(message), { status, code, passing: [0, 429, 502, 503, 504].includes(status) });

/**
 * Calls the REST API, and throws the server's own explanation if it refuses.
 * @param {string} method
 * @param {string} path
 * @param {Blob | object} [body]
 */
export async function api(method, path, body) {
  let response, text;
  try {
    response = await fetch(apiPrefix + path, { method, body: body instanceof Blob ? body : JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw failure(0, "The server does not answer. Check that it is still running.");
  }
  if (response.status === 401) await leave(); // for the sign-in page
  if (response.ok) return JSON.parse(text || "{}");
  const { detail, type } = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : {};
  throw failure(response.status, detail || `The server answered with the status ${response.status}.`, type?.replace("urn:prequel:", ""));
}

/**
 * Goes to another page, or loads this one again. It ends only if the browser comes back to this page as it
 * was, so the control that asked for it stays disabled meanwhile.
 * @param {string} [address]
 */
export function leave(address) {
  if (address) location.assign(address);
  else location.reload();
  return new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
}

/** Starts a job or an experiment, and goes to its page. */
export const start = async (path, request) => leave(`${path}/${(await api("POST", path, request)).id}`);
