import { explain, showFailure } from "./failures.js";
import { listOf } from "./parse.js";

/** @param {string} selector */
export const find = (selector) => document.querySelector(selector);

/** Makes an element. Strings among the children stay text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

/** Sets an element's text. Text of several lines points at a place in a formula, and so keeps its columns. */
export function write(target, text) {
  target.textContent = text;
  target.classList.toggle("code", text.includes("\n"));
}

/** Shows a message in an alert, or hides the alert if there is none. */
export function show(alert, message) {
  alert.hidden = !message;
  write(alert, message ? sentence(message) : "");
}

/** Runs what a control asks for, one at a time, and shows any failure in the alert. */
export async function act(control, alert, work) {
  if (control.ariaDisabled === "true") return;
  control.ariaDisabled = "true";
  show(alert, "");
  try {
    await work();
  } catch (error) {
    show(alert, explain(error));
    alert.focus();
  }
  control.ariaDisabled = null;
}

/** Reads the settings that a form's fields give. Empty fields keep their defaults. */
export function settingsOf(form) {
  const settings = {};
  for (const { name, value, dataset } of form.querySelectorAll("[data-type]")) {
    const text = value.trim();
    if (text === "") continue;
    if (dataset.type === "array") settings[name] = listOf(text);
    else if (dataset.type === "boolean") settings[name] = text === "true";
    // What is not a number goes as it is, for the server to explain.
    else settings[name] = dataset.type !== "string" && Number.isFinite(Number(text)) ? Number(text) : text;
  }
  return settings;
}

/** Puts a job's settings into a form's fields. */
export function fillSettings(form, settings) {
  for (const field of form.querySelectorAll("[data-type]")) {
    let value = settings[field.name];
    if (value && field.dataset.type === "object") value = JSON.stringify(value);
    field.value = value === "auto" && field.tagName !== "SELECT" ? "" : [value ?? []].flat().join(", ");
    if (field.selectedIndex < 0) field.selectedIndex = 0; // It is the default.
  }
}

/**
 * Returns a function that runs work soon: never twice at once, and with a pause between runs.
 * A failure is shown until a later run succeeds, and one that may pass is tried again.
 * @param {(message: string) => void} [onFailure] Takes down what the work has left out of date.
 */
export function throttled(pause, work, onFailure) {
  const retryPause = 2000;
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      let wait = pause;
      try {
        await work();
        showFailure(work);
      } catch (error) {
        const message = sentence(explain(error));
        showFailure(work, message);
        onFailure?.(message);
        if (error.passing) [wanted, wait] = [true, retryPause];
      }
      await new Promise((resume) => setTimeout(resume, wait));
    }
    running = false;
  };
}
