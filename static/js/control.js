import { api } from "./api.js";
import { act, fillSettings, find, settingsOf, throttled } from "./dom.js";
import { linkFigures } from "./downloads.js";
import { showEstimate } from "./estimate.js";
import { number } from "./format.js";
import { connectLive } from "./live.js";
import { connectReplay } from "./replay.js";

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
  linkFigures(live.path, {}, episode);
  if (showReplay && replayed !== (replayed = episode)) showReplay(await api("GET", `${live.path}/replay?episode=${episode}`));
});

const form = find("#again");
const { kind, preset } = live.job().settings;
const request = () => ({ kind, preset, ...settingsOf(form) });
fillSettings(form, live.job().settings);
showEstimate(form, "/jobs", request);
find('[href="#again"]').onclick = () => (form.querySelector("details").open = true);
form.onsubmit = (event) => {
  event.preventDefault();
  act(form.querySelector("button"), find("#start-error"), async () => location.assign(`/jobs/${(await api("POST", "/jobs", request())).id}`));
};
