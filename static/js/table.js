import { element } from "./dom.js";

/**
 * A table that sorts by the heading that was chosen last.
 * A column has a title, a value to sort by, and perhaps another way to write it.
 */
export class SortedTable {
  #sorting = { column: -1, sign: 1 };

  /** @param {HTMLTableElement} table */
  constructor(table, mostRows = Infinity) {
    Object.assign(this, { table, mostRows });
  }

  show(columns, rows) {
    const { table } = this;
    const sorting = this.#sorting;
    const focused = [...table.querySelectorAll("button")].indexOf(document.activeElement);
    const heading = ({ title, numeric }, column) => {
      const sort = () => {
        this.#sorting = { column, sign: sorting.column === column ? -sorting.sign : 1 };
        this.show(columns, rows);
      };
      const ariaSort = sorting.column === column ? (sorting.sign > 0 ? "ascending" : "descending") : null;
      return element("th", { className: numeric ? "number" : "", ariaSort }, element("button", { className: "sort", onclick: sort }, title));
    };
    const by = columns[sorting.column]?.value ?? (() => 0);
    const order = (a, b) => (Number.isNaN(a - b) ? String(a).localeCompare(b, "en", { numeric: true }) : a - b);
    const sorted = rows.toSorted((a, b) => (by(a) == null) - (by(b) == null) || sorting.sign * order(by(a), by(b))).slice(0, this.mostRows);
    const line = (row) => element("tr", {}, ...columns.map(({ value, write = value, numeric }) => element("td", { className: numeric ? "number" : "" }, ...[write(row)].flat())));
    table.replaceChildren(element("thead", {}, element("tr", {}, ...columns.map(heading))), element("tbody", {}, ...sorted.map(line)));
    table.querySelectorAll("button")[focused]?.focus();
  }
}
