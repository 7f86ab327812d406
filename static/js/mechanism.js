// @ts-check
// What a job's page shows of the user's own model: its parameters, its hidden states, and a rival to start.
import { api, leave } from "./api.js";
import { Chart } from "./chart.js";
import { act, throttled } from "./dom.js";
import { number } from "./format.js";
import { fanPicture, linesPicture } from "./pictures.js";

/** @typedef {{dataset: string, name: string, settings: Record<string, unknown>, progress: {episode: number}}} Job */

/** @param {string} id */
function panelsOf(id) {
  return [...document.querySelectorAll(`#${id} .panels > div`)].map((panel) => ({
    name: /** @type {Text} */ (panel.querySelector("h3")?.firstChild),
    figures: /** @type {HTMLElement} */ (panel.querySelector("h3 span")),
    chart: new Chart(panel.querySelector(".chart")),
  }));
}

/**
 * Starts the default forecaster on the same steps, and goes to the comparison of the two.
 * @param {Job & {id: string}} job
 */
async function challenge({ id, dataset, name, settings }) {
  const shared = ["targets", "known", "horizon", "episode", "holdout", "backtest_every", "follow"];
  const request = Object.fromEntries(shared.map((key) => [key, settings[key]]));
  const rival = await api("POST", "/jobs", { ...request, dataset, name: `${name.slice(0, 180)}, by default` });
  await leave(`/comparison?job=${id}&job=${rival.id}`);
}

/**
 * @param {() => Job & {id: string}} job
 * @param {() => {series: string}} chosen
 * @returns {() => void} Refreshes the charts. It does nothing on the page of any other model.
 */
export function connectMechanism(job, chosen) {
  const button = document.getElementById("challenge");
  if (!button) return () => {};
  button.onclick = () => act(button, document.getElementById("page-error"), () => challenge(job()));
  const path = `/jobs/${job().id}`;
  const parameters = panelsOf("parameters");
  const ofSeries = () => new URLSearchParams({ series: chosen().series });

  const refreshParameters = throttled(500, async () => {
    const charts = await api("GET", `${path}/parameters?${ofSeries()}`);
    for (const [i, { name, figures, chart }] of parameters.entries()) {
      name.data = `${charts[i].y_label} `;
      const [median, low, high] = ["y", "low", "high"].map((key) => charts[i].curves[0][key].at(-1));
      const [middle, from, to] = [median, low, high].map((value) => number(value, (high - low) / 20));
      figures.textContent = median === null ? "" : `${middle} (${from} to ${to})`;
      chart.show(/** @type {import("./chart.js").Picture} */ (linesPicture(charts[i])));
    }
  });

  /** @param {string} id The card's, which is also the end of its route. */
  function refresherOf(id) {
    const panels = panelsOf(id);
    /** @param {string} message */
    function clear(message) {
      for (const { chart } of panels) chart.showEmpty(message);
    }
    async function draw() {
      if (panels.length === 0) return;
      if (job().progress.episode === 0) return clear("This fills in as episodes are assimilated.");
      const fans = await api("GET", `${path}/${id}?${ofSeries()}`);
      for (const [i, { chart }] of panels.entries()) {
        const picture = /** @type {import("./chart.js").Picture} */ (fanPicture(fans[i]));
        chart.show({ ...picture, marks: picture.marks.filter((mark) => mark.style !== "dot") });
      }
    }
    return throttled(2000, draw, clear);
  }
  const refreshers = [refreshParameters, refresherOf("states"), refresherOf("smoothed")];

  return () => {
    for (const refresh of refreshers) refresh();
  };
}
