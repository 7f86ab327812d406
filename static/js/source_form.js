// @ts-check
// The form that says where a dataset's rows come from. A page has none if the server may not fetch.
import { act } from "./dom.js";
import { fillDuration, readDuration } from "./durations.js";
import { input, part } from "./parts.js";

/** @typedef {{location: string, every?: string, revise_within?: string, header?: string}} SourceRequest */

const form = document.querySelector("#source-form");

/** @param {(request: SourceRequest) => Promise<unknown>} send */
export function onSourceSubmit(send) {
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    act(part("#source-form button"), part("#source-form-error"), () =>
      send({
        location: input("#location").value,
        every: readDuration("#every") ?? "",
        revise_within: readDuration("#revise-within"),
        header: input("#header").value || undefined,
      }),
    );
  });
}

/** @param {SourceRequest & {header_name?: string}} source */
export function fillSourceForm({ location, every, revise_within: reviseWithin, header_name: headerName }) {
  if (!form) {
    return;
  }
  input("#location").value = location;
  fillDuration("#every", every);
  fillDuration("#revise-within", reviseWithin);
  input("#header").value = "";
  if (headerName) {
    input("#header").placeholder = `${headerName} is kept`;
  }
}
