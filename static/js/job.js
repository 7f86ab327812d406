import { api } from "./api.js";
import { find, throttled } from "./dom.js";
import { linkFigures } from "./downloads.js";
import { connectLive } from "./live.js";
import { connectMaps } from "./maps.js";
import { connectOutlook } from "./outlook.js";
import { fanPicture, leadPicture, pitPicture } from "./pictures.js";
import { showScores } from "./status.js";
import { showCoefficients, showVerdict } from "./trust.js";

const live = connectLive({ onEvents: showScores, onResults: refreshResults, onSlide: showEpisode });
const { path, draw } = live;
const chosen = () => ({ series: find("#series")?.value ?? "", target: find("#target").value, source: find("#source").value });
const finished = () => live.job().progress.episode;

const refreshBacktest = throttled(100, async () => {
  const episode = live.episode();
  if (live.charts.backtest) draw("backtest", fanPicture(await api("GET", `${path}/backtest?${new URLSearchParams({ ...chosen(), episode })}`)));
});

const refreshTrust = throttled(1000, async () => {
  const trust = await api("GET", `${path}/skill?${new URLSearchParams(chosen())}`);
  showVerdict(trust);
  draw("lead_crps", leadPicture(trust, "crps"));
  draw("lead_coverage", leadPicture(trust, "coverage90"));
  draw("pit", pitPicture(trust));
  if (find("#coefficients") && finished() > 0) showCoefficients(await api("GET", `${path}/coefficients`));
});

const refreshForecast = find("#maps") ? connectMaps(path) : connectOutlook(path, live.charts.forecast, chosen);

function showEpisode() {
  if (finished() > 0) linkFigures(path, chosen(), live.episode());
  refreshBacktest();
}

function refreshResults() {
  showEpisode();
  refreshTrust();
  if (finished() > 0) refreshForecast(finished());
  else draw("forecast");
}
for (const chooser of document.querySelectorAll("#series, #target, #source")) chooser.onchange = refreshResults;
