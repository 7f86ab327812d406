// @ts-check
// The table of future inputs on a job's page, in which a reader tries other values.
import { element } from "./dom.js";
import { moment } from "./format.js";
import { recall, remember } from "./visit.js";

/**
 * @typedef {Record<string, (number | string)[]>} Inputs For each known column, a value for each time step ahead.
 * @typedef {object} Future The dataset's own inputs.
 * @property {string[]} times
 * @property {Record<string, (number | null)[]>} known
 * @property {Record<string, string[]>} texts
 * @property {Record<string, string[]>} levels
 * @typedef {object} Answer
 * @property {string} series
 * @property {string} target
 * @property {string[]} times
 * @property {number[]} horizons
 * @property {number[]} mean
 * @property {Record<string, number[]>} quantiles
 */

/** Each series has a what-if of its own. It lasts until the dataset's future changes. */
export class WhatIf {
  #box;
  #series = "";
  #future = "";

  /** @param {HTMLDetailsElement} box */
  constructor(box) {
    this.#box = box;
    box.addEventListener("input", () => {
      const texts = [...box.querySelectorAll("input")].map((cell) => cell.value);
      remember(`typed ${this.#series}`, { future: this.#future, texts });
    });
  }

  /** @returns {Inputs | undefined} The values to forecast with, unless they are the dataset's. */
  get inputs() {
    const kept = recall(`what if ${this.#series}`);
    return kept?.future === this.#future ? kept.inputs : undefined;
  }

  /** Whether there was a what-if for other times or inputs than the dataset now has. */
  get lapsed() {
    return recall(`what if ${this.#series}`) !== null && !this.inputs;
  }

  /**
   * @param {string} series
   * @param {Future} future
   */
  show(series, future) {
    if (series === this.#series && JSON.stringify(future) === this.#future) {
      return; // Rebuilding the table would drop what is being typed.
    }
    this.#series = series;
    this.#future = JSON.stringify(future);
    this.#box.querySelector("table")?.replaceChildren(...tableOf(future));
    this.#box.hidden = Object.keys({ ...future.known, ...future.texts }).length === 0; // A group has none of its own.
    this.#box.open ||= Object.values(future.known).flat().includes(null);
    const typed = recall(`typed ${series}`);
    if (typed?.future === this.#future) {
      this.#box.open = true;
      this.#box.querySelectorAll("input").forEach((cell, i) => {
        cell.value = typed.texts[i];
      });
    }
  }

  /** Takes the values in the table. An empty cell of numbers repeats the one above. */
  take() {
    /** @type {Map<string, (number | string)[]>} */
    const typed = new Map();
    for (const cell of this.#box.querySelectorAll("input")) {
      const name = cell.dataset.known ?? "";
      const above = typed.get(name) ?? [];
      if (cell.type === "text") {
        typed.set(name, [...above, cell.value.trim()]);
        continue;
      }
      if (cell.value === "" && above.length === 0) {
        throw new Error(`Give the first value of “${name}”.`);
      }
      typed.set(name, [...above, cell.value === "" ? above[above.length - 1] : cell.valueAsNumber]);
    }
    remember(`what if ${this.#series}`, { future: this.#future, inputs: Object.fromEntries(typed) });
  }

  /** Goes back to the dataset's values. */
  drop() {
    remember(`what if ${this.#series}`, null);
    remember(`typed ${this.#series}`, null);
  }
}

/**
 * @param {Future} future
 * @returns {HTMLTableSectionElement[]}
 */
function tableOf({ times, known, texts, levels }) {
  const columns = [...Object.entries(known), ...Object.entries(texts)];
  const rows = times.map((time, lead) => {
    const cells = columns.map(([name, values], column) => {
      const input = element("input", { type: "number", step: "any", ariaLabel: `${name} at ${moment(time)}` });
      if (Object.hasOwn(texts, name)) {
        input.type = "text";
        input.setAttribute("list", `levels-${column}`);
      }
      input.dataset.known = name;
      input.defaultValue = values[lead] ?? "";
      return element("td", {}, input);
    });
    return element("tr", {}, element("th", { scope: "row" }, moment(time)), ...cells);
  });
  const headings = columns.map(([name], column) => {
    const options = Object.hasOwn(levels, name) ? levels[name].map((level) => new Option(level)) : [];
    return element("th", {}, name, element("datalist", { id: `levels-${column}` }, ...options));
  });
  const header = element("tr", {}, element("th", {}, "Time"), ...headings);
  return [element("thead", {}, header), element("tbody", {}, ...rows)];
}

/**
 * Writes a name as a CSV cell that a spreadsheet will not take for a formula.
 * @param {string} name
 */
function textCell(name) {
  const text = /^[=+\-@\t\r]/.test(name) ? `'${name}` : name;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {number | string} value */
function valueCell(value) {
  return typeof value === "string" ? textCell(value) : value;
}

/**
 * Makes the file of a what-if, which exists only on this page.
 * @param {Answer} answer
 * @param {Inputs} inputs
 */
export function whatIfFile({ series, target, times, horizons, mean, quantiles }, inputs) {
  const levels = Object.keys(quantiles).sort((a, b) => Number(a.slice(1)) - Number(b.slice(1)));
  const header = ["horizon", "time", "mean", ...levels, "series", "target", ...Object.keys(inputs).map(textCell)];
  const rows = times.map((time, lead) => [
    horizons[lead],
    time,
    mean[lead],
    ...levels.map((level) => quantiles[level][lead]),
    textCell(series),
    textCell(target),
    ...Object.values(inputs).map((values) => valueCell(values[horizons[lead] - 1])),
  ]);
  const lines = [header, ...rows].map((cells) => `${cells.join(",")}\n`);
  return new Blob(lines, { type: "text/csv" });
}
