// @ts-check
// What each covariate and holiday adds to the forecast on a job's page.
import { api } from "./api.js";
import { element, throttled } from "./dom.js";
import { moment, number } from "./format.js";

/**
 * @typedef {{name: string, kind: string, against: string, adds: number[]}} Effect
 * @typedef {{times: string[], mean: number[], rest: number[], effects: Effect[]}} Reasons
 */

/** @param {number[]} values */
function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * @param {Reasons} reasons
 * @returns {HTMLTableSectionElement[]}
 */
function tableOf({ times, mean, rest, effects }) {
  const resolution = Math.max(...mean.map(Math.abs)) / 100 || 1;
  const unit = 10 ** Math.floor(Math.log10(resolution));

  /** @param {number} value */
  function signed(value) {
    const rounded = Math.round(value / unit) * unit;
    return rounded === 0 ? "" : `${rounded > 0 ? "+" : "−"}${number(Math.abs(rounded), unit)}`;
  }

  /**
   * @param {string} title
   * @param {(values: number[]) => number} pick
   */
  function row(title, pick) {
    const texts = [
      number(pick(rest), unit),
      ...effects.map(({ adds }) => signed(pick(adds))),
      number(pick(mean), unit),
    ];
    const cells = texts.map((text) => element("td", { className: "number" }, text));
    return element("tr", {}, element("th", { scope: "row" }, title), ...cells);
  }

  const titles = ["Level and seasons", ...effects.map(({ name }) => name), "Mean"];
  const headings = titles.map((title) => element("th", { className: "number" }, title));
  const leads = times.map((time, lead) => row(moment(time), (values) => values[lead]));
  return [
    element("thead", {}, element("tr", {}, element("th", {}, "Time"), ...headings)),
    element("tbody", {}, row("In all", sum), ...leads),
  ];
}

/** @param {Effect[]} effects */
function captionOf(effects) {
  if (effects.length === 0) {
    return "No holiday falls on or near these times.";
  }
  const sets = effects.map(({ name, kind, against }) =>
    kind === "together" ? "The overlap corrects for things that multiply." : `“${name}” is set against ${against}.`,
  );
  return `Each column is what one thing adds to the mean, with the dataset's own inputs. ${sets.join(" ")}`;
}

/**
 * @param {string} path The job's, in the API.
 * @param {() => {series: string, target: string}} chosen
 * @returns {() => void} Refreshes the table, if it is open. It does nothing on a page that has none.
 */
export function connectWhy(path, chosen) {
  const box = /** @type {HTMLDetailsElement | null} */ (document.querySelector("#why"));
  if (!box) {
    return () => {};
  }
  const table = /** @type {HTMLElement} */ (box.querySelector("table"));
  const caption = /** @type {HTMLElement} */ (box.querySelector("p"));
  const query = () => String(new URLSearchParams({ series: chosen().series, target: chosen().target }));
  let shown = "";

  /** @param {string} message */
  function clear(message) {
    shown = "";
    table.replaceChildren();
    caption.textContent = message;
  }

  async function load() {
    const asked = query();
    try {
      const reasons = await api("GET", `${path}/why?${asked}`);
      if (asked === query()) {
        shown = asked;
        table.replaceChildren(...tableOf(reasons));
        caption.textContent = captionOf(reasons.effects);
      }
    } catch (error) {
      const { status, message } = /** @type {{status: number, message: string}} */ (error);
      if (!(status >= 400 && status < 500)) {
        throw error;
      }
      clear(`There is no forecast to explain: ${message}.`);
    }
  }

  const reload = throttled(1000, load, clear);
  function refresh() {
    if (shown !== query()) {
      clear("Working it out…");
    }
    if (box?.open) {
      reload();
    }
  }
  box.addEventListener("toggle", refresh);
  return refresh;
}
