// @ts-check
// What each covariate and holiday adds to the forecast on a job's page.
import { api } from "./api.js";
import { moment } from "./format.js";
import { loadOnDemand } from "./on_demand.js";
import { sumTable } from "./sums.js";

/**
 * @typedef {{name: string, kind: string, against: string, adds: number[]}} Effect
 * @typedef {{times: string[], mean: number[], rest: number[], effects: Effect[]}} Reasons
 */

/** @param {Reasons} reasons */
function tableOf({ times, mean, rest, effects }) {
  return sumTable(times.map(moment), [
    { title: "Level and seasons", values: rest },
    ...effects.map(({ name, adds }) => ({ title: name, values: adds, isTerm: true })),
    { title: "Mean", values: mean },
  ]);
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
  return loadOnDemand({
    box,
    chosen,
    absence: "There is no forecast to explain",
    get: (query) => api("GET", `${path}/why?${query}`),
    draw(reasons) {
      table.replaceChildren(...tableOf(reasons));
      caption.textContent = captionOf(reasons.effects);
    },
    clear(message) {
      table.replaceChildren();
      caption.textContent = message;
    },
  });
}
