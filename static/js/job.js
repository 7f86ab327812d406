import { connectAlerts } from "./alerts.js";
import { api } from "./api.js";
import { connectAttention } from "./attention.js";
import { connectChanges } from "./changes.js";
import { find, throttled } from "./dom.js";
import { linkFigures } from "./downloads.js";
import { connectGrants } from "./grants.js";
import { connectLive } from "./live.js";
import { connectMaps } from "./maps.js";
import { connectMechanism } from "./mechanism.js";
import { connectOutlook } from "./outlook.js";
import { fanPicture, leadPicture, pitPicture } from "./pictures.js";
import { connectRivals } from "./rivals.js";
import { showScores } from "./status.js";
import { connectSurprises } from "./surprises.js";
import { showCoefficients, showVerdict } from "./trust.js";
import { connectViews } from "./views.js";
import { keepFields } from "./visit.js";
import { connectWhy } from "./why.js";

for (const [name, value] of new URLSearchParams(location.search)) {
  const list = ["series", "target"].includes(name) && find(`#${name}`);
  if (list && [...list.options].some((option) => option.value === value)) list.value = value;
}
connectViews();
keepFields("#series, #target, #source, #threshold, #direction, #lead-time, #service");
const live = connectLive({ onResults: refreshResults, onSlide: showEpisode });
const { path, draw } = live;
const chosen = () => ({ series: find("#series").value, target: find("#target").value, source: find("#source").value });
const finished = () => live.job().progress.episode;
const isPretrained = JSON.parse(find("#pretrained").textContent);
const canForecast = () => isPretrained || finished() > 0;

const refreshScores = throttled(1000, async () => showScores(live.job(), await api("GET", `${path}/scores`)));

const clearBacktest = (message) => live.charts.backtest?.showEmpty(message);
const refreshBacktest = throttled(100, async () => {
  const episode = live.episode();
  if (live.charts.backtest) draw("backtest", fanPicture(await api("GET", `${path}/backtest?${new URLSearchParams({ ...chosen(), episode })}`)));
}, clearBacktest);

const showRivals = connectRivals(path, live.charts.rivals, refreshResults);

function clearTrust(message) {
  showRivals({});
  showVerdict({ findings: [], basis: message });
  for (const name of ["lead_crps", "lead_coverage", "pit"]) live.charts[name].showEmpty(message);
}
const refreshTrust = throttled(1000, async () => {
  const trust = await api("GET", `${path}/skill?${new URLSearchParams(chosen())}`);
  showVerdict(trust);
  showRivals(trust);
  draw("lead_crps", leadPicture(trust, "crps"));
  draw("lead_coverage", leadPicture(trust, "coverage90"));
  draw("pit", pitPicture(trust));
  if (find("#coefficients") && finished() > 0) showCoefficients(await api("GET", `${path}/coefficients`));
}, clearTrust);

const refreshForecast = find("#maps") ? connectMaps(path) : connectOutlook(path, live.charts.forecast, chosen, canForecast);

const refreshMechanism = connectMechanism(live.job, chosen);
const refreshAttention = connectAttention(path, live.job, chosen);
const refreshWhy = connectWhy(path, chosen, live.charts.components);
const refreshChanges = connectChanges(path, chosen);
const showSurprises = connectSurprises([live.charts.forecast, live.charts.backtest], (query) => api("GET", `${path}/surprises?${new URLSearchParams(query)}`));
connectGrants({ path: `${path}/shares`, describe: () => "It shows this forecast.", fields: () => ({}) });
if (find("#alerts")) connectAlerts(`${path}/alerts`, chosen);

function showEpisode() {
  linkFigures(chosen(), live.episode());
  refreshBacktest();
}

function refreshResults() {
  refreshScores();
  showEpisode();
  refreshTrust();
  refreshMechanism();
  refreshAttention();
  if (canForecast()) refreshWhy();
  if (canForecast()) refreshChanges();
  if (find("#changes")) showSurprises(live.job(), chosen().series, chosen().target);
  if (canForecast()) refreshForecast(finished());
  else draw("forecast");
}

// What is on show must never pass for the answer to a newer choice.
for (const chooser of document.querySelectorAll("#series, #target, #source")) {
  chooser.onchange = () => {
    clearTrust("Loading…");
    if (chooser.id !== "source") clearBacktest("Loading…");
    refreshResults();
  };
}
