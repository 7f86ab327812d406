import { api, start } from "./api.js";
import { act, fillSettings, find, settingsOf, throttled } from "./dom.js";
import { linkFigures } from "./downloads.js";
import { showEstimate } from "./estimate.js";
import { number } from "./format.js";
import { connectLive } from "./live.js";
import { connectReplay } from "./replay.js";
import { keepFields } from "./visit.js";

const live = connectLive({
  onEvents: (_, history) => {
    for (const { method, return: value } of history.episodes.at(-1)?.results ?? []) find(`[data-method="${method}"]`).textContent = number(value);
  },
  onResults: () => refreshEpisode(),
});
const showReplay = find("#replay") && connectReplay();
let replayed;

const refreshEpisode = throttled(100, async () => {
  const episode = live.episode();
  if (episode === 0) return;
  linkFigures({}, episode);
  if (!showReplay || replayed === episode) return;
  showReplay(await api("GET", `${live.path}/replay?episode=${episode}`));
  replayed = episode;
});

const form = find("#again");
const { kind, preset } = live.job().settings;
const request = () => ({ kind, preset, ...settingsOf(form) });
fillSettings(form, live.job().requested);
keepFields("#again [data-type]");
showEstimate(form, "/jobs", request);
find('[href="#again"]').onclick = () => (form.querySelector("details").open = true);
form.onsubmit = (event) => {
  event.preventDefault();
  act(form.querySelector("button"), find("#start-error"), () => start("/jobs", request()));
};
