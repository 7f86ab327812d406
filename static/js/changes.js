// @ts-check
// Why the forecast on a job's page is not what it was.
import { api } from "./api.js";
import { Chart } from "./chart.js";
import { localTime } from "./durations.js";
import { moment, number } from "./format.js";
import { loadOnDemand } from "./on_demand.js";
import { part, redraw, select } from "./parts.js";
import { sumTable, unitOf } from "./sums.js";

/**
 * @typedef {"x" | "before" | "after" | "observations" | "inputs" | "learning"} List
 * @typedef {{times: string[]} & Record<List, number[]>} Change
 * @typedef {{times: string[], x: number[]} & Record<"before" | "after" | "observed", (number | null)[]>} Succession
 * @typedef {{version: number, created_at: string, name: string, undo: boolean}} Version
 * @typedef {{since: number, since_time: string, versions: Version[], changes: Change[], apart: Succession[]}} Answer
 */

/** @param {Change} change */
function termsOf({ observations, inputs, learning }) {
  return [
    { title: "New readings", values: observations, isTerm: true },
    { title: "Revised inputs", values: inputs, isTerm: true },
    { title: "Learning", values: learning, isTerm: true },
  ];
}

/**
 * The unit shows the largest move to two digits, but a level to no more than five.
 * @param {Change} change
 */
function unitOfChange({ before, after }) {
  const ofLevel = unitOf([...before, ...after]);
  const ofMove = 10 * unitOf(after.map((mean, lead) => mean - before[lead]));
  return Math.max(Math.min(ofLevel, ofMove), ofLevel / 100);
}

/**
 * Tells of the time at which the mean has moved most.
 * @param {Change} change
 */
function summaryOf(change) {
  const { times, before, after } = change;
  const moves = after.map((mean, lead) => Math.abs(mean - before[lead]));
  const lead = moves.indexOf(Math.max(...moves));
  const [from, to] = [before, after].map((means) => number(means[lead], unitOfChange(change)));
  if (from === to) {
    return "The mean has not moved.";
  }
  const direction = Math.sign(after[lead] - before[lead]);
  const [cause] = termsOf(change).sort((a, b) => direction * (b.values[lead] - a.values[lead]));
  const move = `The mean moved most for ${moment(times[lead])}, from ${from} to ${to}`;
  return `${move}, and the main cause is ${cause.title.toLowerCase()}.`;
}

/**
 * Tells where the earlier forecast ended, what came of it, and where the newest begins.
 * @param {Succession} succession
 */
function successionInWords({ times, before, after, observed }) {
  const last = before.findLastIndex((mean) => mean !== null);
  const first = after.findIndex((mean) => mean !== null);
  const outcome = observed[last] === null ? "" : `, and the reading was ${number(observed[last])}`;
  return [
    "The two have no time in common.",
    last < 0 ? "There was none then." : `It was ${number(before[last])} for ${moment(times[last])}${outcome}.`,
    first < 0 ? "There is none now." : `It is now ${number(after[first])} for ${moment(times[first])}.`,
  ].join(" ");
}

/** @param {Version} version */
function optionOf({ version, created_at: time, name, undo }) {
  return new Option([localTime(time), undo ? "an undo" : name].filter(Boolean).join(", "), String(version));
}

/**
 * @param {string} path The job's, in the API.
 * @param {() => {series: string, target: string}} chosen
 * @returns {() => void} Refreshes the section, if it is open. It does nothing on a page that has none.
 */
export function connectChanges(path, chosen) {
  const box = /** @type {HTMLDetailsElement | null} */ (document.querySelector("#changes"));
  if (!box) {
    return () => {};
  }
  const chart = new Chart(part("#changes .chart"));
  const since = select("#since");

  /** @param {string} message */
  function clear(message) {
    part("#changes .chart").hidden = true;
    part("#changes table").replaceChildren();
    part("#changes p").textContent = message;
  }

  /** @param {Change | Succession} both */
  function drawChart(both) {
    const { times, x, before, after } = both;
    const style = "observed" in both && times.length === 2 ? "dot" : undefined; // A line needs two points.
    /** @type {import("./chart.js").Mark[]} */
    const marks = [
      { label: "Before", style: style ?? "dash", colour: "series-4", values: before },
      { label: "Now", style: style ?? "line", colour: "series-0", values: after },
    ];
    if ("observed" in both) {
      marks.push({ label: "Observed", style: "dot", colour: "text", values: both.observed });
    }
    part("#changes .chart").hidden = times.length < 2;
    chart.show({ x, calendar: Number.isNaN(Number(times[0])), marks });
  }

  /** @param {Version[]} versions */
  function offer(versions) {
    const picked = since.value;
    if (document.activeElement !== since) {
      redraw(since, [since.options[0], ...versions.map(optionOf)]);
      since.value = picked;
    }
  }

  /** @param {Answer} answer */
  function draw({ since_time: time, versions, changes: [change], apart: [succession] }) {
    const start = `This compares with the forecast from ${localTime(time)}.`;
    offer(versions);
    if (change) {
      const { times, before, after } = change;
      const columns = [{ title: "Before", values: before }, ...termsOf(change), { title: "Now", values: after }];
      part("#changes p").textContent = `${start} ${summaryOf(change)}`;
      part("#changes table").replaceChildren(...sumTable(times.map(moment), columns, unitOfChange(change)));
      drawChart(change);
    } else if (succession) {
      clear(`${start} ${successionInWords(succession)}`);
      drawChart(succession);
    } else {
      clear(`This series has no forecast now, and had none at ${localTime(time)}.`);
    }
  }

  const refresh = loadOnDemand({
    box,
    chosen: () => ({ series: chosen().series, target: chosen().target, since: since.value }),
    absence: "There is nothing to compare",
    get: (query) => api("GET", `${path}/changes?${query}&partial=true`),
    draw,
    clear,
  });
  since.addEventListener("change", refresh);
  return refresh;
}
