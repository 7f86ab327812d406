// The top of a job's page: its state, progress and headline scores.
import { element, find, show } from "./dom.js";
import { duration, number, percent } from "./format.js";

export const isActive = (state) => state === "queued" || state === "running";

export function showBadge(badge, state) {
  if (badge.dataset.state !== state) badge.textContent = badge.dataset.state = state;
}

export function showJob({ kind, state, progress, error, notes }) {
  showBadge(find(".title .badge"), state);
  find("#cancel").hidden = !isActive(state);
  find("#resume").hidden = state !== "cancelled" && state !== "failed";
  find("#delete").hidden = isActive(state);
  show(find("#job-error"), error && `The job failed: ${error}. What it had finished is kept.`);
  find("#notes").replaceChildren(...notes.map((note) => element("p", { className: "notice" }, note)));
  Object.assign(find("#progress"), { max: progress.episodes, value: progress.episode });
  find("#episode-count").textContent = `${progress.episode} of ${progress.episodes} ${kind === "assimilate" || kind === "control" ? "episode" : "step"}${progress.episodes > 1 ? "s" : ""}`;
  find("#time-left").textContent = progress.seconds_left ? `about ${duration(progress.seconds_left)} left` : "";
}

/** @param {import("./history.js").History} history */
export function showActivity({ state, settings }, { latest }) {
  let text = settings.episode ? `Each episode is ${settings.episode} time steps.` : "";
  if (state === "queued") text = "Waiting for a worker.";
  if (state === "running" && latest) {
    text = `Episode ${latest.episode}, stage ${latest.stage}: temperature ${number(latest.temperature)}`;
    if (latest.retries) text += ". A move diverged and was redone with a smaller step.";
  }
  find("#activity").textContent = text;
}

export function showScores({ state }, scores) {
  for (const tile of document.querySelectorAll("[data-score]")) {
    const value = scores[tile.dataset.score];
    tile.textContent = tile.dataset.score === "coverage90" ? percent(value) : number(value);
  }
  find("#score-basis").textContent = scores.basis || (isActive(state) ? "Scores come once there is an episode to forecast." : "");
}
