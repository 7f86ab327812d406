// The page of an amortize or an infer job.
import { api, leave } from "./api.js";
import { Chart } from "./chart.js";
import { connectControls } from "./controls.js";
import { element, find, settingsOf, throttled } from "./dom.js";
import { addressOf, listFiles, pointLink } from "./downloads.js";
import { number } from "./format.js";
import { linesPicture } from "./pictures.js";
import { isActive, showJob } from "./status.js";
import { follow } from "./stream.js";
import { SortedTable } from "./table.js";
import { showFindings } from "./trust.js";
import { acceptUploads, uploadSets } from "./upload.js";
import { recall, remember } from "./visit.js";

let job = JSON.parse(find("#job").textContent);
const path = `/jobs/${job.id}`;
const mostRows = 200;
const table = new SortedTable(find("#sets"), mostRows);
const charts = [...document.querySelectorAll("[data-chart]")].map((card) => [card.dataset.chart, new Chart(card.querySelector(".chart"))]);
const fitInWords = { good: "Data simulated from the posterior looks like this data set.", unknown: "It could not be checked." };
let view;
/** The place in the file of the data set whose figures are shown, from 0. */
let chosen = recall("data set") ?? 0;

/** Shows a part of the page, with its figures and links. */
function reveal(part, query) {
  const address = (name) => addressOf(name, query);
  part.hidden = false;
  for (const image of part.querySelectorAll("[data-figure]")) {
    if (!image.src.endsWith(address(`${image.dataset.figure}.svg`))) image.src = address(`${image.dataset.figure}.svg`);
    image.hidden = false;
  }
  for (const link of part.querySelectorAll("a[data-file]")) pointLink(link, query);
}

function showSets() {
  const choose = ({ place, dataset }) => {
    const onclick = () => {
      chosen = place;
      remember("data set", place);
      showSets();
    };
    return element("button", { className: "sort link", value: place, ariaCurrent: place === chosen || null, onclick }, dataset);
  };
  const verdict = ({ verdict, reason }) => element("span", { className: `badge ${verdict}`, title: reason }, verdict === "smc" ? "SMC" : verdict);
  const fit = ({ fit, fit_reason }) => element("span", { className: `badge fit-${fit}`, title: fit_reason }, fit);
  const figure = (title, key) => ({ title, numeric: true, value: (row) => row[key], write: (row) => number(row[key], 0.01) });
  const estimate = (k) => ({
    title: view.parameters[k],
    numeric: true,
    value: (row) => row.parameters[k]?.mean,
    write: ({ parameters: { [k]: p } }) => (p ? `${number(p.mean, p.sd / 10)} ± ${number(p.sd, p.sd / 10)}` : "–"),
  });
  const figures = [["Log evidence", "log_evidence"], ["Pareto k", "pareto_k"], ["Typicality", "typicality"]].filter(([, key]) => view.answers.some((a) => a[key] != null));
  const rows = view.answers.map((answer, place) => ({ ...answer, place })).filter((row) => row.dataset.toLowerCase().includes(find("#search").value.toLowerCase()));
  table.show(
    [
      { title: "Data set", value: (row) => row.dataset, write: choose },
      { title: "Verdict", value: (row) => row.verdict, write: verdict },
      { title: "Fit", value: (row) => row.fit, write: (row) => [fit(row), ...(row.conflict ? [" ", element("span", { className: "badge conflict" }, "At odds with priors")] : [])] },
      ...view.shared.map(estimate),
      ...figures.map((f) => figure(...f)),
    ],
    rows,
  );
  find("#sets-caption").textContent = `Posterior mean ± sd. Choose a data set to see it, or a heading to sort by it.${rows.length > mostRows ? ` The first ${mostRows} of ${rows.length} are listed.` : ""}`;
  const answer = view.answers[chosen];
  const line = (title, ...parts) => element("p", {}, element("span", { className: "muted" }, `${title} `), ...parts);
  find("#chosen").replaceChildren(
    element("h2", { className: "section" }, `Data set ${answer.dataset}`),
    line("Computation", verdict(answer), ` ${answer.reason}`),
    line("Fit", fit(answer), ` ${answer.fit_reason || fitInWords[answer.fit]}`),
    ...(answer.conflict ? [element("p", { className: "notice" }, `The priors are at odds with this data set. ${answer.conflict}`)] : []),
  );
  reveal(find("#answered"), { set: chosen + 1 });
}

function showDiagnostics(diagnostics) {
  const tiles = Object.entries({
    information_gain: "Information gain, nats",
    calibration_error: "Calibration error",
    evidence_width95: "Width of the log evidence",
    heldout_log_likelihood: "Log likelihood",
    mmd: "MMD to the exact posterior",
  }).filter(([key]) => diagnostics[key] != null);
  find("#diagnostics").replaceChildren(...tiles.map(([key, title]) => element("div", {}, element("dt", {}, title), element("dd", {}, number(diagnostics[key])))));
  reveal(find("#diagnosed"));
}

const refresh = throttled(500, async () => {
  job = await api("GET", path);
  view = await api("GET", `${path}/inference`);
  showJob(job);
  find("#activity").textContent = job.state === "queued" ? "Waiting for a worker." : view.activity;
  showFindings(view.findings);
  for (const [name, chart] of charts) {
    const picture = linesPicture(view.losses[name]);
    if (picture) chart.show(picture);
    else chart.showEmpty(isActive(job.state) ? "This fills in as training gets on." : "This job has nothing to show here.");
    if (picture) reveal(find(`[data-chart="${name}"]`));
  }
  if (view.diagnostics && find("#diagnosed")) showDiagnostics(view.diagnostics);
  if (view.answers.length > 0) {
    showSets();
    find("#further").hidden = false;
  }
  await listFiles(job);
});

find("#search").oninput = showSets;
connectControls(job, refresh);
const started = [];
acceptUploads(
  async (file, options) => {
    const { id } = await uploadSets(file, options);
    const { samples, refine, thin, pool_rows } = job.requested;
    started.push((await api("POST", "/jobs", { from_job: job.id, dataset: id, samples, refine, thin, pool_rows, ...settingsOf(find("#further-settings")) })).id);
  },
  () => leave(started.length > 1 ? "/jobs" : `/jobs/${started.pop()}`),
);
showJob(job);
follow(job.id, refresh, (connected) => {
  find("#offline").hidden = connected;
  if (connected) refresh();
});
