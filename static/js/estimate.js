import { api } from "./api.js";
import { find, throttled } from "./dom.js";

/**
 * Keeps the line beside a form's Start button true to its fields, and returns a function that refreshes it.
 * @param {HTMLFormElement} form
 * @param {string} path where the form's request goes
 * @param {() => object} request
 */
export function showEstimate(form, path, request) {
  const refresh = throttled(300, async () => {
    try {
      find("#estimate").textContent = `This should take ${(await api("POST", `${path}/estimate`, request())).summary}.`;
    } catch (error) {
      find("#estimate").textContent = `Cannot start: ${error.message}`;
    }
  });
  form.addEventListener("change", refresh);
  refresh();
  return refresh;
}
