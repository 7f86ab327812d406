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

/** @typedef {Record<string, string>} Edits What the reader has typed, by the key of each cell that differs. */

/**
 * @param {string} time
 * @param {string} name
 */
function keyOf(time, name) {
  return JSON.stringify([time, name]);
}

/**
 * @param {Future} future
 * @returns {[string, (number | string | null)[]][]}
 */
function columnsOf({ known, texts }) {
  return [...Object.entries(known), ...Object.entries(texts)];
}

/** Each series has a what-if of its own. A value belongs to its time, and lasts until that has passed. */
export class WhatIf {
  #box;
  #series = "";
  /** @type {Future} */
  #future = { times: [], known: {}, texts: {}, levels: {} };

  /** @param {HTMLDetailsElement} box */
  constructor(box) {
    this.#box = box;
    box.addEventListener("input", () => remember(`typed ${this.#series}`, this.#edits()));
  }

  #cells() {
    return [...this.#box.querySelectorAll("input")];
  }

  /** @returns {Edits} */
  #edits() {
    const edited = this.#cells().filter((cell) => cell.value !== cell.defaultValue);
    return Object.fromEntries(edited.map((cell) => [cell.name, cell.value]));
  }

  /**
   * An empty cell of numbers repeats the one above, so a column has a null only if its first cell is empty.
   * @param {Edits} edits
   */
  #inputsWith(edits) {
    const { times, texts } = this.#future;
    return columnsOf(this.#future).map(([name, own]) => {
      /** @type {(number | string | null)[]} */
      const values = [];
      for (const [lead, time] of times.entries()) {
        const text = (edits[keyOf(time, name)] ?? String(own[lead] ?? "")).trim();
        const number = text === "" ? (values[lead - 1] ?? null) : Number(text);
        values.push(Object.hasOwn(texts, name) ? text : number);
      }
      return { name, values };
    });
  }

  /** @returns {Inputs | undefined} The values to forecast with, unless they are the dataset's. */
  get inputs() {
    /** @type {{edits: Edits, until: string} | null} */
    const kept = recall(`what if ${this.#series}`);
    const columns = kept && this.#future.times.includes(kept.until) ? this.#inputsWith(kept.edits) : [];
    if (columns.length === 0 || columns.some(({ values }) => values[0] === null)) {
      return undefined;
    }
    return /** @type {Inputs} */ (Object.fromEntries(columns.map(({ name, values }) => [name, values])));
  }

  /** Whether there was a what-if, for times that have passed. */
  get lapsed() {
    return recall(`what if ${this.#series}`) !== null && !this.inputs;
  }

  /**
   * @param {string} series
   * @param {Future} future
   */
  show(series, future) {
    const table = /** @type {HTMLTableElement} */ (this.#box.querySelector("table"));
    if (series !== this.#series || table.tBodies.length === 0) {
      table.replaceChildren(element("thead"), element("tbody"));
    } else if (JSON.stringify(future) === JSON.stringify(this.#future)) {
      return;
    }
    this.#series = series;
    this.#future = future;
    table.tHead?.replaceChildren(headerOf(future));
    this.#showRows(table.tBodies[0]);
    this.#box.hidden = columnsOf(future).length === 0; // A group has none of its own.
    this.#box.open ||= Object.values(future.known).flat().includes(null) || Object.keys(this.#edits()).length > 0;
  }

  /**
   * A row whose time is still ahead stays where it is, and so keeps the focus and what is being typed in it.
   * @param {HTMLTableSectionElement} body
   */
  #showRows(body) {
    const { times } = this.#future;
    for (const row of [...body.rows].filter((row) => !times.includes(row.dataset.time ?? ""))) {
      row.remove();
    }
    /** @type {Edits} */
    const typed = recall(`typed ${this.#series}`) ?? {};
    for (const [lead, time] of times.entries()) {
      if (body.rows[lead]?.dataset.time !== time) {
        body.insertBefore(rowOf(this.#future, time), body.rows[lead] ?? null);
      }
      for (const [column, [, values]] of columnsOf(this.#future).entries()) {
        const cell = body.rows[lead].querySelectorAll("input")[column];
        cell.defaultValue = String(values[lead] ?? "");
        const wanted = typed[cell.name] ?? cell.defaultValue;
        if (cell.value !== wanted) {
          cell.value = wanted;
        }
      }
    }
  }

  /** Takes the values in the table. */
  take() {
    const edits = this.#edits();
    const lacking = this.#inputsWith(edits).find(({ values }) => values[0] === null);
    if (lacking) {
      throw new Error(`Give the first value of “${lacking.name}”.`);
    }
    const lastEdited = this.#cells().findLast((cell) => cell.name in edits);
    const until = lastEdited?.closest("tr")?.dataset.time ?? this.#future.times[0];
    remember(`what if ${this.#series}`, { edits, until });
  }

  /** Goes back to the dataset's values. */
  drop() {
    remember(`what if ${this.#series}`, null);
    remember(`typed ${this.#series}`, null);
  }
}

/** @param {Future} future */
function headerOf(future) {
  const { levels } = future;
  const headings = columnsOf(future).map(([name], column) => {
    const options = Object.hasOwn(levels, name) ? levels[name].map((level) => new Option(level)) : [];
    return element("th", {}, name, element("datalist", { id: `levels-${column}` }, ...options));
  });
  return element("tr", {}, element("th", {}, "Time"), ...headings);
}

/**
 * @param {Future} future
 * @param {string} time
 * @returns {HTMLTableRowElement} It has no values yet.
 */
function rowOf(future, time) {
  const cells = columnsOf(future).map(([name], column) => {
    const input = element("input", { type: "number", step: "any", name: keyOf(time, name) });
    input.ariaLabel = `${name} at ${moment(time)}`;
    if (Object.hasOwn(future.texts, name)) {
      input.type = "text";
      input.setAttribute("list", `levels-${column}`);
    }
    input.dataset.known = name;
    return element("td", {}, input);
  });
  const row = element("tr", {}, element("th", { scope: "row" }, moment(time)), ...cells);
  row.dataset.time = time;
  return row;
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
