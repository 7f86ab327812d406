import { api } from "./api.js";
import { find, throttled, write } from "./dom.js";
import { explain } from "./failures.js";

/**
 * Keeps the line beside a form's Start button true to its fields, and returns a function that refreshes it.
 * @param {HTMLFormElement} form
 * @param {string} path where the form's request goes
 * @param {() => object} request
 */
export function showEstimate(form, path, request) {
  const refresh = throttled(300, async () => {
    let text;
    try {
      const { jobs, summary } = await api("POST", `${path}/estimate`, request());
      text = path === "/jobs" ? `This should take ${summary}.` : `This starts ${jobs} job${jobs > 1 ? "s" : ""}, and should take ${summary}.`;
    } catch (error) {
      text = `Cannot start: ${explain(error)}`;
    }
    write(find("#estimate"), text);
  });
  let typing;
  form.addEventListener("change", refresh);
  form.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(refresh, 700);
  });
  refresh();
  return refresh;
}
