// @ts-check
// A dataset's first file as it stands, with its schema laid over it. Each click sets a reading option.
import { api } from "./api.js";
import { element, throttled } from "./dom.js";

/**
 * @typedef {Record<string, unknown> & {ignore?: string[], types?: object, aggregate?: object}} Options
 * @typedef {{name: string, type: string, aggregate?: string}} Form
 * @typedef {{table: Options, time?: {columns: {name: string}[]}, series?: {keys?: string[]}, columns?: Form[]}} Schema
 * @typedef {{name: string, time_part: boolean}} Column
 * @typedef {{number: number, part: string, cells: string[]}} Line
 * @typedef {{lines: Line[], columns: Column[], tables: {label: string, options: Options}[], schema?: Schema}} Overlay
 * @typedef {(control: HTMLElement, options: Options) => unknown} Reread
 */

/** These options name columns, and so mean nothing under another header. */
const ofColumns = ["time", "series", "ignore", "types", "aggregate", "counted", "issued", "member"];

/**
 * @param {Options} options
 * @param {string[]} keys
 */
function without(options, keys) {
  return Object.fromEntries(Object.entries(options).filter(([key]) => !keys.includes(key)));
}

/** @param {string[]} names */
function orNone(names) {
  return names.length > 0 ? names : ["none"];
}

class Sheet {
  /**
   * @param {Overlay} overlay
   * @param {Options} options
   * @param {Reread} reread
   */
  constructor(overlay, options, reread) {
    this.overlay = overlay;
    this.options = options;
    this.reread = reread;
    this.time = overlay.schema?.time?.columns.map(({ name }) => name) ?? [];
    this.keys = overlay.schema?.series?.keys ?? [];
  }

  /**
   * @param {string} text
   * @param {string} label Says all that the button does.
   * @param {boolean} isPressed
   * @param {Options} options
   */
  button(text, label, isPressed, options) {
    const button = element("button", { type: "button", ariaLabel: label, ariaPressed: String(isPressed) }, text);
    button.onclick = () => this.reread(button, options);
    return button;
  }

  /** @param {string} name */
  formOf(name) {
    return this.overlay.schema?.columns?.find((form) => form.name === name);
  }

  /** @param {Column | undefined} column */
  roleOf(column) {
    if (!column) {
      return this.overlay.schema?.table.layout === "across" ? "value" : "";
    }
    const roles = { skip: this.options.ignore ?? [], time: this.time, series: this.keys };
    const role = Object.entries(roles).find(([, names]) => names.includes(column.name))?.[0];
    return role ?? (this.formOf(column.name)?.type === "number" ? "value" : "");
  }

  /**
   * The options under which a column has no role.
   * @param {string} name
   */
  freeing(name) {
    /** @param {string[]} names */
    const others = (names) => names.filter((other) => other !== name);
    /** @type {Options} */
    const options = { ...this.options, ignore: others(this.options.ignore ?? []) };
    options.types = without({ ...options.types }, [name]);
    options.aggregate = without({ ...options.aggregate }, [name]);
    if (this.time.includes(name)) {
      options.time = orNone(others(this.time));
    }
    if (this.keys.includes(name)) {
      options.series = orNone(others(this.keys));
    }
    return options;
  }

  /** @param {Column} column */
  roleButtons(column) {
    const { name } = column;
    const [role, free] = [this.roleOf(column), this.freeing(name)];
    const changes = {
      Time: { time: column.time_part ? [...this.time, name] : [name] },
      Series: { series: [...this.keys, name] },
      Value: { types: { ...free.types, [name]: "number" } },
      Skip: { ignore: [...(free.ignore ?? []), name] },
    };
    const undone = role === "value" ? { ...free, types: { ...free.types, [name]: "id" } } : free;
    return Object.entries(changes).map(([text, change]) => {
      const isPressed = role === text.toLowerCase();
      return this.button(text, `${text}: ${name}`, isPressed, isPressed ? undone : { ...free, ...change });
    });
  }

  /** @param {string} name */
  aggregateButtons(name) {
    const own = this.formOf(name)?.aggregate;
    const ways = own && this.formOf(name)?.type === "number" ? ["sum", "mean", "max", "last"] : [];
    return ways.map((way) => {
      const options = { ...this.options, aggregate: { ...this.options.aggregate, [name]: way } };
      return this.button(way, `Take the ${way} of ${name}`, way === own, options);
    });
  }

  /** @param {(Column | undefined)[]} columns */
  head(columns) {
    const cells = columns.map((column) => {
      const groups = column ? [this.roleButtons(column), this.aggregateButtons(column.name)] : [];
      return element("td", {}, ...groups.map((buttons) => element("div", {}, ...buttons)));
    });
    return element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Line"), ...cells));
  }

  /**
   * @param {Line} line
   * @param {Line | undefined} above
   * @param {(Column | undefined)[]} columns
   */
  row(line, above, columns) {
    const text = String(line.number || "Names");
    const options = { ...without(this.options, ofColumns), header: line.number };
    const hasOwnNames = this.overlay.lines[0].number === 0;
    const number = hasOwnNames
      ? text
      : this.button(text, `Line ${text} is the header`, line.part === "header", options);
    const cells = columns.map((column, i) => element("td", { className: this.roleOf(column) }, line.cells[i] ?? ""));
    const row = element("tr", { className: line.part }, element("th", { scope: "row" }, number), ...cells);
    row.classList.toggle("apart", line.number > (above?.number ?? line.number) + 2);
    return row;
  }

  table() {
    const { lines } = this.overlay;
    const length = Math.max(...lines.map(({ cells }) => cells.length));
    const columns = Array.from({ length }, (_, i) =>
      this.overlay.columns[i]?.name ? this.overlay.columns[i] : undefined,
    );
    return [this.head(columns), element("tbody", {}, ...lines.map((line, i) => this.row(line, lines[i - 1], columns)))];
  }

  tableButtons() {
    const within = ["file", "sheet", "path", "header"]; // Each lies within those before it.
    return this.overlay.tables.map(({ label, options }) => {
      const [[key, value]] = Object.entries(options);
      const kept = without(this.options, [...ofColumns, ...within.slice(within.indexOf(key))]);
      return this.button(label, label, this.overlay.schema?.table[key] === value, { ...kept, ...options });
    });
  }
}

/**
 * @param {{id: string, options: Options}} dataset
 * @param {Reread} reread
 */
export function showSheet({ id, options }, reread) {
  const section = /** @type {HTMLElement} */ (document.getElementById("sheet"));
  const load = throttled(0, async () => {
    /** @type {Overlay} */
    const overlay = await api("GET", `/datasets/${id}/sheet`);
    section.hidden = overlay.lines.length === 0;
    if (!section.hidden) {
      const sheet = new Sheet(overlay, options, reread);
      section.querySelector("table")?.replaceChildren(...sheet.table());
      section.querySelector("#tables")?.replaceChildren(...sheet.tableButtons());
    }
  });
  load();
}
