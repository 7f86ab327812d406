// @ts-check
// A table that goes from one amount to another by some terms, for each time and in all.
import { element } from "./dom.js";
import { number } from "./format.js";

/** @typedef {{title: string, values: number[], isTerm?: boolean}} Column A term has a sign, and is blank if it is 0. */

/** @param {number[]} values */
function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * @param {number[]} values
 * @returns {number} The power of ten that shows a hundredth of the largest.
 */
export function unitOf(values) {
  return 10 ** Math.floor(Math.log10(Math.max(0, ...values.map(Math.abs)) / 100 || 1));
}

/**
 * @param {string[]} times
 * @param {Column[]} columns
 * @param {number} unit What to round to.
 * @returns {HTMLTableSectionElement[]}
 */
export function sumTable(times, columns, unit = unitOf(columns[columns.length - 1].values)) {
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
    const texts = columns.map(({ values, isTerm }) => (isTerm ? signed(pick(values)) : number(pick(values), unit)));
    const cells = texts.map((text) => element("td", { className: "number" }, text));
    return element("tr", {}, element("th", { scope: "row" }, title), ...cells);
  }

  const headings = columns.map(({ title }) => element("th", { className: "number" }, title));
  const leads = times.map((time, lead) => row(time, (values) => values[lead]));
  return [
    element("thead", {}, element("tr", {}, element("th", {}, "Time"), ...headings)),
    element("tbody", {}, row("In all", sum), ...leads),
  ];
}
