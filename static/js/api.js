export const apiPrefix = "/api/v1";

/**
 * Calls the REST API, and throws the server's own explanation if it refuses.
 * @param {string} method
 * @param {string} path
 * @param {Blob | object} [body]
 */
export async function api(method, path, body) {
  let response;
  try {
    response = await fetch(apiPrefix + path, { method, body: body instanceof Blob ? body : JSON.stringify(body) });
  } catch {
    throw new Error("The server does not answer. Check that it is still running.");
  }
  if (response.status === 401) location.reload(); // to the sign-in page
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.detail ?? response.statusText);
  return reply;
}
