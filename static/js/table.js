import { element } from "./dom.js";
import { redraw } from "./parts.js";

/**
 * A table that sorts by the heading that was chosen last.
 * A column has a title, a value to sort by, and perhaps another way to write it.
 */
export class SortedTable {
  // By title, since columns come and go as jobs get on.
  #sorting = { title: null, sign: 1 };
  #shown = [];

  /** @param {HTMLTableElement} table */
  constructor(table, mostRows = Infinity) {
    Object.assign(this, { table, mostRows });
  }

  show(columns, rows) {
    const { table } = this;
    const sorting = this.#sorting;
    this.#shown = [columns, rows];
    const focused = [...table.querySelectorAll("button")].indexOf(document.activeElement);
    const heading = ({ title, numeric }) => {
      const ariaSort = sorting.title === title ? (sorting.sign > 0 ? "ascending" : "descending") : null;
      return element("th", { className: numeric ? "number" : "", ariaSort }, element("button", { className: "sort", onclick: () => this.#sortBy(title) }, title));
    };
    const by = columns.find(({ title }) => title === sorting.title)?.value ?? (() => 0);
    const order = (a, b) => (Number.isNaN(a - b) ? String(a).localeCompare(b, "en", { numeric: true }) : a - b);
    const sorted = rows.toSorted((a, b) => (by(a) == null) - (by(b) == null) || sorting.sign * order(by(a), by(b))).slice(0, this.mostRows);
    const line = (row) => element("tr", {}, ...columns.map(({ value, write = value, numeric }) => element("td", { className: numeric ? "number" : "" }, ...[write(row)].flat())));
    redraw(table.createTHead(), [element("tr", {}, ...columns.map(heading))]);
    redraw(table.tBodies[0] ?? table.createTBody(), sorted.map(line));
    table.querySelectorAll("button")[focused]?.focus();
  }

  #sortBy(title) {
    this.#sorting = { title, sign: this.#sorting.title === title ? -this.#sorting.sign : 1 };
    this.show(...this.#shown);
  }
}
