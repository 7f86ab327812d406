// @ts-check
// What each covariate and holiday adds to the forecast on a job's page.
import { api } from "./api.js";
import { moment } from "./format.js";
import { loadOnDemand } from "./on_demand.js";
import { leadSteps } from "./order.js";
import { linesPicture } from "./pictures.js";
import { sumTable } from "./sums.js";

/**
 * @typedef {{name: string, kind: string, against: string, adds: number[]}} Effect
 * @typedef {{name: string, adds: number[]}} Part
 * @typedef {{times: string[], horizons: number[], mean: number[], parts: Part[], effects: Effect[], levers?: {text: string}[]}} Reasons
 */

/**
 * It covers the lead time, as the total that it explains does.
 * @param {Reasons} reasons
 */
function tableOf({ times, horizons, mean, parts, effects }) {
  const count = horizons.filter((horizon) => horizon <= (leadSteps() ?? horizon)).length;
  const [level, ...cycles] = parts.filter(({ adds }, i) => i === 0 || adds.some((value) => value !== 0));
  const columns = [
    { title: "Level", values: level.adds },
    ...[...cycles, ...effects].map(({ name, adds }) => ({ title: name, values: adds, isTerm: true })),
    { title: "Mean", values: mean },
  ];
  return sumTable(
    times.slice(0, count).map(moment),
    columns.map((column) => ({ ...column, values: column.values.slice(0, count) })),
  );
}

/** @param {Effect[]} effects */
function captionOf(effects) {
  if (effects.length === 0) {
    return "Each column is what one cycle adds to the level. No covariate or holiday acts on these times.";
  }
  const sets = effects.map(({ name, kind, against }) =>
    kind === "together" ? "The overlap corrects for things that multiply." : `“${name}” is set against ${against}.`,
  );
  return `Each column is what one thing adds to the mean over the lead time, with the dataset's own inputs. ${sets.join(" ")}`;
}

/**
 * @param {string} path The job's, in the API.
 * @param {() => {series: string, target: string}} chosen
 * @param {import("./chart.js").Chart} chart
 * @returns {() => void} Refreshes the table, if it is open. It does nothing on a page that has none.
 */
export function connectWhy(path, chosen, chart) {
  const box = /** @type {HTMLDetailsElement | null} */ (document.querySelector("#why"));
  if (!box) {
    return () => {};
  }
  const table = /** @type {HTMLElement} */ (box.querySelector("table"));
  const caption = /** @type {HTMLElement} */ (box.querySelector("p"));
  /** @type {Reasons | undefined} */
  let shown;
  document.querySelector("#lead-time")?.addEventListener("input", () => {
    table.replaceChildren(...(shown ? tableOf(shown) : []));
  });
  return loadOnDemand({
    box,
    chosen: () => ({ series: chosen().series, target: chosen().target }),
    absence: "There is no forecast to explain",
    get: (query) => api("GET", `${path}/why?${query}`),
    draw(reasons) {
      shown = reasons;
      table.replaceChildren(...tableOf(reasons));
      const picture = linesPicture(reasons.charts[1]);
      if (picture) {
        chart.show(picture);
      } else {
        chart.showEmpty("Nothing adds to the level.");
      }
      caption.textContent = [
        captionOf(reasons.effects),
        ...(reasons.levers ?? []).map((/** @type {{text: string}} */ lever) => lever.text),
      ].join(" ");
    },
    clear(message) {
      shown = undefined;
      table.replaceChildren();
      caption.textContent = message;
      chart.showEmpty(message);
    },
  });
}
