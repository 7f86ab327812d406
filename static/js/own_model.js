// @ts-check
// The formula on a dataset's page. As it is typed, the server checks it and simulates from its prior.
import { api } from "./api.js";
import { Chart } from "./chart.js";
import { show, throttled } from "./dom.js";
import { explain } from "./failures.js";
import { connectFormula } from "./formula.js";

/**
 * @typedef {(number | null)[]} Values
 * @typedef {{target: string, calendar: boolean, x: number[], observed: Values, paths: Values[]}} Simulations
 */

const box = /** @type {HTMLInputElement | null} */ (document.getElementById("own-model"));
const editor = /** @type {HTMLTextAreaElement} */ (document.getElementById("formula"));

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @returns {{model: string, formula: string} | undefined} The settings of the user's own model, if it is in use. */
export function ownModel() {
  return box?.checked ? { model: "formula", formula: editor.value } : undefined;
}

/**
 * The axis keeps to the data's surroundings, since one wild path would flatten all else.
 * @param {Simulations} simulations
 * @returns {import("./chart.js").Picture}
 */
function priorPicture({ target, calendar, x, observed, paths }) {
  const seen = observed.filter((value) => value !== null);
  const low = Math.min(...seen);
  const high = Math.max(...seen);
  const room = high - low || 1;
  /** @type {import("./chart.js").Mark[]} */
  const marks = paths.map((values, i) => {
    return { label: i === 0 ? "Simulated" : undefined, style: "line", colour: "series-0", opacity: 0.25, values };
  });
  marks.push({ label: target, style: "dot", colour: "text", values: observed });
  return { x, calendar, marks, yRange: (least, most) => [Math.max(least, low - room), Math.min(most, high + room)] };
}

/**
 * @param {() => object} request Gives the settings of the job that the form would start.
 * @param {string} [cloned] The formula of a job to start from.
 */
export function connectOwnModel(request, cloned) {
  if (!box) return;
  connectFormula({ formula: cloned });
  const chart = new Chart(byId("prior"));
  const choosers = ["series", "plotted"].map((id) => /** @type {HTMLSelectElement?} */ (document.getElementById(id)));

  const check = throttled(300, async () => {
    const [series, column] = choosers.map((chooser) => chooser?.value ?? "");
    let problem = "";
    try {
      /** @type {Simulations[]} */
      const all = await api("POST", `/jobs/prior?${new URLSearchParams({ series })}`, request());
      chart.show(priorPicture(all.find(({ target }) => target === column) ?? all[0]));
    } catch (error) {
      problem = explain(error);
      chart.showEmpty("The simulations come once the model has no error.");
    }
    show(byId("formula-error"), problem);
    editor.ariaInvalid = problem ? "true" : null;
  });

  const update = () => {
    byId("formula-editor").hidden = !box.checked;
    byId("roles").hidden = box.checked;
    byId("roles-advice").hidden = box.checked;
    byId("planning").hidden = box.checked;
    if (box.checked) check();
  };
  let typing = 0;
  editor.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(update, 400);
  });
  for (const control of [box, byId("template"), ...choosers]) {
    control?.addEventListener("change", update);
  }
  update();
}
