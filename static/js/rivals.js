// @ts-check
// The user's own forecasts on a job's page: the field that takes them, and how they fare.
import { api } from "./api.js";
import { act, element } from "./dom.js";
import { number } from "./format.js";
import { input, part, redraw } from "./parts.js";
import { linesPicture } from "./pictures.js";

/**
 * @typedef {{cases: number, mae: number, rival_mae: number, crps: number, rival_crps: number, difference: number, low: number?, high: number?}} Duel
 * @typedef {{rival: string, measure: "mae" | "crps", all: Duel}} Rivalry
 */

/** @param {Rivalry} rivalry */
function rowOf({ rival, measure, all }) {
  const write = (/** @type {number} */ value) => number(value, all[measure] / 100);
  const figure = (/** @type {string} */ text) => element("td", { className: "number" }, text);
  const interval = all.low === null || all.high === null ? "" : ` (${write(all.low)} to ${write(all.high)})`;
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, rival),
    figure(String(all.cases)),
    element("td", {}, measure.toUpperCase()),
    figure(write(all[measure])),
    figure(write(all[`rival_${measure}`])),
    figure(write(all.difference) + interval),
  );
}

/**
 * @param {string} path The job's, in the API.
 * @param {import("./chart.js").Chart} chart
 * @param {() => void} onAdded
 * @returns {(trust: {rivals?: Rivalry[], rival_chart?: any}) => void} Shows the rivals of a verdict.
 */
export function connectRivals(path, chart, onAdded) {
  if (!document.querySelector("#rivals")) {
    return () => {};
  }
  const field = input("#rival-file");
  const status = part("#rival-status");
  field.onchange = () => {
    const [file] = field.files ?? [];
    field.value = ""; // so that the same file can be chosen again once it is corrected
    status.hidden = true;
    act(field, part("#rival-error"), async () => {
      const query = new URLSearchParams({ name: file.name.slice(0, 200) });
      const { rivals, forecasts, notes } = await api("POST", `${path}/rivals?${query}`, file);
      status.textContent = [`Took ${forecasts} forecasts by ${rivals.join(", ")}.`, ...notes].join(" ");
      status.hidden = false;
      onAdded();
    });
  };
  return ({ rivals = [], rival_chart: lines }) => {
    part("#rivals .scroll").hidden = rivals.length === 0;
    part("#rival-chart").hidden = rivals.length === 0;
    redraw(part("#rivals tbody"), rivals.map(rowOf));
    const picture = lines && linesPicture(lines);
    if (picture) {
      chart.show(picture);
    }
  };
}
