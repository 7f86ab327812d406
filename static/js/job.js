import { api } from "./api.js";
import { Chart } from "./chart.js";
import { connectControls } from "./controls.js";
import { find, throttled } from "./dom.js";
import { linkFigures, listFiles } from "./downloads.js";
import { History } from "./history.js";
import { connectMaps } from "./maps.js";
import { connectOutlook } from "./outlook.js";
import { essPicture, fanPicture, leadPicture, linesPicture, pitPicture, temperingPicture } from "./pictures.js";
import { isActive, showActivity, showJob, showScores } from "./status.js";
import { follow } from "./stream.js";
import { showCoefficients, showVerdict } from "./trust.js";

let job = JSON.parse(find("#job").textContent);
const path = `/jobs/${job.id}`;
const history = new History();
const slider = find("#episode");
/** The episode that the user has gone back to. Without one, the charts follow the newest. */
let chosenEpisode;
const chosen = () => ({ series: find("#series")?.value ?? "", target: find("#target").value, source: find("#source").value });

const charts = {};
for (const card of document.querySelectorAll("[data-chart]")) charts[card.dataset.chart] = new Chart(card.querySelector(".chart"));

function draw(name, picture) {
  if (picture) charts[name]?.show(picture);
  else charts[name]?.showEmpty(isActive(job.state) ? "This fills in as episodes are assimilated." : "This job has nothing to show here.");
}

const drawEvents = throttled(150, async () => {
  await new Promise(requestAnimationFrame); // A hidden tab draws nothing.
  showActivity(job, history);
  showScores(job, history);
  draw("ess", essPicture(history, job.settings));
  draw("tempering", temperingPicture(history, job.settings, chosenEpisode ?? history.latest?.episode));
});

const refreshEpisodes = throttled(700, async () => {
  for (const [name, lines] of Object.entries(await api("GET", `${path}/charts`))) draw(name, linesPicture(lines));
});

const refreshBacktest = throttled(100, async () => {
  const episode = chosenEpisode ?? 0;
  slider.max = job.progress.episode;
  slider.disabled = job.progress.episode < 2;
  find("#episode-shown").value = slider.value = chosenEpisode ?? job.progress.episode;
  if (job.progress.episode > 0) linkFigures(path, chosen(), episode);
  draw("backtest", fanPicture(await api("GET", `${path}/backtest?${new URLSearchParams({ ...chosen(), episode })}`)));
});

const refreshTrust = throttled(1000, async () => {
  const trust = await api("GET", `${path}/skill?${new URLSearchParams(chosen())}`);
  showVerdict(trust);
  draw("lead_crps", leadPicture(trust, "crps"));
  draw("lead_coverage", leadPicture(trust, "coverage90"));
  draw("pit", pitPicture(trust));
  if (find("#coefficients") && job.progress.episode > 0) showCoefficients(await api("GET", `${path}/coefficients`));
});

const refreshForecast = find("#maps") ? connectMaps(path) : connectOutlook(path, charts.forecast, chosen);

function refreshResults() {
  refreshBacktest();
  refreshTrust();
  if (job.progress.episode > 0) refreshForecast(job.progress.episode);
  else draw("forecast");
}

const refreshJob = throttled(400, async () => {
  job = await api("GET", path);
  showJob(job);
  drawEvents();
  refreshResults();
  refreshEpisodes();
  await listFiles(path, job.progress.episode);
});

connectControls(job, (changed) => (job = changed));
for (const chooser of document.querySelectorAll("#series, #target, #source")) chooser.onchange = refreshResults;
slider.oninput = () => {
  chosenEpisode = slider.value === slider.max ? undefined : slider.valueAsNumber;
  drawEvents();
  refreshBacktest();
};

showJob(job);
drawEvents();
follow(
  job.id,
  (event) => {
    history.add(event);
    if (event.type === "stage") drawEvents();
    else refreshJob();
  },
  (connected) => {
    find("#offline").hidden = connected;
    if (connected) refreshJob();
  },
);
