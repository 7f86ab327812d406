// @ts-check
// The page of a shared link: one job's newest forecast.
import { api, apiPrefix, newestAfter } from "./api.js";
import { Chart } from "./chart.js";
import { element, show } from "./dom.js";
import { moment, number } from "./format.js";
import { part, select } from "./parts.js";
import { forecastPicture } from "./pictures.js";
import { poll, refusalOf } from "./polling.js";
import { connectSurprises } from "./surprises.js";
import { keepFields } from "./visit.js";

/**
 * @typedef {{state: string, newest_dataset_version: number, progress: {episode: number}}} Job
 * @typedef {{times: string[], mean: number[], quantiles: Record<string, number[]>}} Answer
 */

const path = `/jobs/${JSON.parse(part("#job").textContent)}`;
const share = new URLSearchParams(location.search).get("token") ?? "";
const map = /** @type {HTMLImageElement | null} */ (document.querySelector("#maps img"));
const chart = map ? undefined : new Chart(part(".chart"));

/**
 * @param {string} route
 * @param {Record<string, string>} [query]
 */
function addressOf(route, query) {
  return `${path}${route}?${new URLSearchParams({ ...query, share })}`;
}

const showSurprises = connectSurprises(chart ? [chart] : [], (query) => api("GET", addressOf("/surprises", query)));

/** @param {Answer} answer */
function tableOf({ times, mean, quantiles }) {
  const [low, median, high] = [quantiles["q0.05"], quantiles["q0.5"], quantiles["q0.95"]];
  const rows = times.map((time, lead) => {
    /** @param {number[]} values */
    const write = (values) => number(values[lead], (high[lead] - low[lead]) / 50 || undefined);
    const texts = [write(mean), write(median), `${write(low)} to ${write(high)}`];
    const cells = texts.map((text) => element("td", { className: "number" }, text));
    return element("tr", {}, element("th", { scope: "row" }, moment(time)), ...cells);
  });
  const headings = ["Mean", "Median", "90% interval"].map((title) => element("th", { className: "number" }, title));
  const head = element("tr", {}, element("th", {}, "Time"), ...headings);
  return [element("thead", {}, head), element("tbody", {}, ...rows)];
}

/** @param {{series: string, target: string}} chosen */
async function showForecast(chosen) {
  try {
    const { forecasts, notes } = await api("GET", addressOf("/forecast", chosen));
    const [answer] = forecasts;
    if (answer) {
      chart?.show(/** @type {import("./chart.js").Picture} */ (forecastPicture(answer.chart)));
    } else {
      chart?.showEmpty("This series has no observation of this target.");
    }
    part("figure h2").textContent = `Forecast of ${chosen.target}${answer ? `, from ${moment(answer.times[0])}` : ""}`;
    part("#leads").replaceChildren(...(answer ? tableOf(answer) : []));
    show(part("#warning"), [answer?.warning, ...notes].filter(Boolean).join(" "));
  } catch (error) {
    chart?.showEmpty(refusalOf(error));
    part("#leads").replaceChildren();
  }
}

/** @param {Job} job */
function standingOf({ state }) {
  if (state === "succeeded") {
    return "This is the newest forecast. The page keeps itself up to date.";
  }
  return ["queued", "running"].includes(state)
    ? "The model is taking in new readings, so the forecast may still change."
    : "The job has stopped, so the forecast may be out of date.";
}

keepFields("#series, #target");
let shown = "";

const reload = poll(5, async () => {
  /** @type {Job} */
  const job = await api("GET", addressOf(""));
  const chosen = map ? undefined : { series: select("#series").value, target: select("#target").value };
  const wanted = JSON.stringify([job.state, job.newest_dataset_version, job.progress.episode, chosen]);
  if (wanted === shown) {
    return;
  }
  if (chosen) {
    showSurprises(job, chosen.series, chosen.target);
    await showForecast(chosen);
  } else if (map && job.progress.episode > 0) {
    const query = { partial: "true", ...newestAfter(job.progress.episode, job.newest_dataset_version) };
    map.src = apiPrefix + addressOf("/files/maps.svg", query);
    map.hidden = false;
  }
  part("#standing").textContent = standingOf(job);
  shown = wanted;
});

for (const chooser of document.querySelectorAll("#series, #target")) {
  chooser.addEventListener("change", () => {
    chart?.showEmpty("Loading…");
    part("#leads").replaceChildren();
    shown = "";
    reload();
  });
}
const download = /** @type {HTMLAnchorElement} */ (part("[data-file]"));
download.href = apiPrefix + addressOf(`/files/${download.dataset.file}`, { partial: "true" });
