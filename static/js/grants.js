// @ts-check
// A list of tokens or of shared links, with the form that makes one.
import { api } from "./api.js";
import { act, element, throttled } from "./dom.js";
import { localTime } from "./durations.js";
import { input, part, redraw } from "./parts.js";

/** @typedef {{id: string, name: string, scope: string, dataset?: string, created_at: string}} Grant */

/**
 * @param {object} list
 * @param {string} list.path In the API. Its last part is the key of the list in an answer.
 * @param {(grant: Grant) => string} list.describe What one may do.
 * @param {() => object} list.fields Those of a new one, besides its name.
 */
export function connectGrants({ path, describe, fields }) {
  const alert = part("#grant-error");
  const granted = part("#granted");

  /** @param {Grant} grant */
  function entryOf(grant) {
    const name = grant.name || "A link";
    const revoke = element("button", { type: "button", className: "danger", value: grant.id }, "Revoke");
    revoke.ariaLabel = `Revoke ${name}`;
    revoke.onclick = () =>
      act(revoke, alert, async () => {
        if (confirm(`Revoke “${name}”? It stops working at once.`)) {
          await api("DELETE", `${path}/${grant.id}`);
          granted.hidden ||= granted.dataset.id === grant.id;
          reload();
        }
      });
    const detail = element("p", { className: "caption" }, `${describe(grant)} Made at ${localTime(grant.created_at)}.`);
    return element("li", {}, element("div", {}, element("strong", {}, name), detail), revoke);
  }

  const reload = throttled(0, async () => {
    const answer = await api("GET", path);
    redraw(part("#grants"), answer[path.split("/").pop() ?? ""].map(entryOf));
  });

  part("#grant").addEventListener("submit", (event) => {
    event.preventDefault();
    act(part("#grant button"), alert, async () => {
      const { id, url, token } = await api("POST", path, { name: input("#grant-name").value, ...fields() });
      input("#grant-name").value = "";
      granted.hidden = false;
      granted.dataset.id = id;
      input("#granted input").value = url ?? token;
      input("#granted input").select();
      reload();
    });
  });
  reload();
}
