// @ts-check
// Why the series on a job's page is one that needs attention.
import { api } from "./api.js";
import { show, throttled } from "./dom.js";
import { moment, percent } from "./format.js";
import { part } from "./parts.js";

/**
 * @typedef {object} Standing
 * @property {string} attention
 * @property {number} cases
 * @property {number | null} error_ratio
 * @property {number | null} error_growth
 * @property {number | null} bias
 * @property {number | null} coverage90
 * @property {string} newest
 */

/** @param {Standing} standing */
function reasonOf({ attention, cases, error_ratio: ratio, error_growth: growth, bias, coverage90, newest }) {
  const recent = `its last ${cases} forecasts`;
  /** @type {Record<string, string>} */
  const evidence = {
    "intervals too narrow": `The 90% intervals of ${recent} held ${percent(coverage90)} of the outcomes.`,
    "worse than a simple rule": `The error of ${recent} was ${ratio?.toFixed(1)} times that of the best simple rule.`,
    "runs high": `On average, ${recent} were ${percent(bias)} too high.`,
    "runs low": `On average, ${recent} were ${percent(-(bias ?? 0))} too low.`,
    "errors have grown": `The error of ${recent} was ${growth?.toFixed(1)} times that of the earlier ones.`,
    "no recent value": newest && `Its newest value is of ${moment(newest)}.`,
  };
  return `This series needs attention: ${attention}. ${evidence[attention] ?? ""}`;
}

/**
 * @param {string} path The job's, in the API.
 * @param {() => {state: string}} job
 * @param {() => {series: string, target: string}} chosen
 * @returns {() => void} Refreshes the notice. It does nothing on a page that has none.
 */
export function connectAttention(path, job, chosen) {
  const notice = part("#attention");
  if (!notice) {
    return () => {};
  }
  const query = () => String(new URLSearchParams({ series: chosen().series, target: chosen().target }));
  let shown = "";

  const reload = throttled(1000, async () => {
    const asked = query();
    /** @type {{rows: Standing[]}} */
    const { rows } = await api("GET", `${path}/series?${asked}`);
    if (asked === query()) {
      shown = asked;
      show(notice, rows[0]?.attention && reasonOf(rows[0]));
    }
  });

  return () => {
    if (shown !== query()) {
      show(notice, "");
    }
    // While the job learns, each request would work out all its series again.
    if (job().state === "succeeded") {
      reload();
    }
  };
}
