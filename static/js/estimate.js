import { api } from "./api.js";
import { find, throttled, write } from "./dom.js";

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
      text = `This should take ${(await api("POST", `${path}/estimate`, request())).summary}.`;
    } catch (error) {
      text = `Cannot start: ${error.message}`;
    }
    write(find("#estimate"), text);
  });
  form.addEventListener("change", refresh);
  refresh();
  return refresh;
}
