// @ts-check
// Why the forecast on a job's page is not what it was.
import { api } from "./api.js";
import { Chart } from "./chart.js";
import { moment, number } from "./format.js";
import { loadOnDemand } from "./on_demand.js";
import { part } from "./parts.js";
import { sumTable, unitOf } from "./sums.js";

/**
 * @typedef {"x" | "before" | "after" | "observations" | "inputs" | "learning"} List
 * @typedef {{times: string[]} & Record<List, number[]>} Change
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
 * Tells of the time at which the mean has moved most.
 * @param {Change} change
 * @param {number} unit
 */
function summaryOf(change, unit) {
  const { times, before, after } = change;
  const moves = after.map((mean, lead) => Math.abs(mean - before[lead]));
  const lead = moves.indexOf(Math.max(...moves));
  if (moves[lead] < unit / 2) {
    return "The mean forecast has hardly moved.";
  }
  const direction = Math.sign(after[lead] - before[lead]);
  const [cause] = termsOf(change).sort((a, b) => direction * (b.values[lead] - a.values[lead]));
  const [from, to] = [before, after].map((means) => number(means[lead], unit));
  const move = `The mean moved most for ${moment(times[lead])}, from ${from} to ${to}`;
  return `${move}, and the main cause is ${cause.title.toLowerCase()}.`;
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

  /** @param {string} message */
  function clear(message) {
    part("#changes .chart").hidden = true;
    part("#changes table").replaceChildren();
    part("#changes p").textContent = message;
  }

  /** @param {Change} change */
  function draw(change) {
    const { times, x, before, after } = change;
    const unit = unitOf([...before, ...after]);
    const columns = [{ title: "Before", values: before }, ...termsOf(change), { title: "Now", values: after }];
    part("#changes p").textContent = summaryOf(change, unit);
    part("#changes table").replaceChildren(...sumTable(times.map(moment), columns, unit));
    part("#changes .chart").hidden = times.length < 2;
    chart.show({
      x,
      calendar: Number.isNaN(Number(times[0])),
      marks: [
        { label: "Before", style: "dash", colour: "series-4", values: before },
        { label: "Now", style: "line", colour: "series-0", values: after },
      ],
    });
  }

  return loadOnDemand({
    box,
    chosen,
    absence: "There is nothing to compare",
    get: (query) => api("GET", `${path}/changes?${query}&partial=true`),
    draw: ({ changes: [change] }) =>
      change ? draw(change) : clear("This forecast and the one before it have no time in common."),
    clear,
  });
}
