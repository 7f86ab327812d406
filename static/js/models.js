// @ts-check
// The tables of a comparison that say which model the data favours.
import { element } from "./dom.js";
import { number } from "./format.js";
import { part } from "./parts.js";
import { SortedTable } from "./table.js";

/**
 * @typedef {object} Score One model on one data set, or on all. A figure that it lacks is null.
 * @property {string} dataset
 * @property {string} job
 * @property {string} model
 * @property {"good" | "poor" | "unknown"} fit
 * @property {number | null} log_evidence
 * @property {number | null} standard_error
 * @property {number | null} log_bayes_factor
 * @property {number | null} log_bayes_factor_error
 * @property {number | null} probability
 * @property {number | null} loo
 * @property {number | null} loo_difference
 * @property {number | null} loo_difference_error
 * @property {number} loo_doubtful_rows
 */

const mostRows = 300;
const overAll = new SortedTable(/** @type {HTMLTableElement} */ (part("#models-over-all")));
const bySet = new SortedTable(/** @type {HTMLTableElement} */ (part("#models-by-set table")), mostRows);

/**
 * @param {number | null} value
 * @param {number | null} error
 */
function withError(value, error) {
  if (value === null || !error) return number(value, 0.01);
  const resolution = Math.max(0.01, error / 10);
  return `${number(value, resolution)} ± ${number(error, Math.min(resolution, error))}`;
}

/** @param {number | null} chance */
function chanceInWords(chance) {
  if (chance === null) return "–";
  if (chance < 0.001) return "under 0.1%";
  if (chance > 0.999) return "over 99.9%";
  return `${(100 * chance).toFixed(1)}%`;
}

/** @param {Score} score */
function leaveOneOut({ loo, loo_doubtful_rows: doubtful }) {
  const written = number(loo, 0.1);
  return doubtful > 0 ? [written, element("span", { className: "muted" }, ` (${doubtful} doubtful)`)] : written;
}

/**
 * @param {string} title
 * @param {keyof Score} key
 * @param {(score: Score) => unknown} write
 * @param {boolean} [numeric]
 */
function column(title, key, write, numeric = true) {
  return { title, numeric, write, value: (/** @type {Score} */ score) => score[key] };
}

const datasetColumn = column("Data set", "dataset", (s) => s.dataset, false);
const columns = [
  column("Model", "model", (s) => element("a", { href: `/jobs/${s.job}` }, s.model), false),
  column("Fit", "fit", (s) => element("span", { className: `badge fit-${s.fit}` }, s.fit), false),
  column("Probability", "probability", (s) => chanceInWords(s.probability)),
  column("Log evidence", "log_evidence", (s) => withError(s.log_evidence, s.standard_error)),
  column("Log Bayes factor", "log_bayes_factor", (s) => withError(s.log_bayes_factor, s.log_bayes_factor_error)),
  column("Leave-one-out", "loo", leaveOneOut),
  column("Gap to the best", "loo_difference", (s) => withError(s.loo_difference, s.loo_difference_error)),
];

/** @param {{models: Score[], models_over_all: Score[]}} comparison */
export function showModels({ models, models_over_all: sums }) {
  part("#models").hidden = models.length === 0;
  part("#models-over-all").hidden = sums.length === 0;
  part("#models-by-set").hidden = models.length === sums.length;
  part("#models-left-out").hidden = models.length <= mostRows;
  overAll.show(columns, sums);
  bySet.show([datasetColumn, ...columns], models);
}
