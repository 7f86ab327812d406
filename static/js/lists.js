// Shows times in the reader's zone, and keeps the rows of active jobs up to date.
import { api } from "./api.js";
import { find, throttled } from "./dom.js";
import { isActive, showBadge } from "./status.js";

for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function showRow({ id, state, progress }) {
  const row = find(`[data-job="${id}"]`);
  showBadge(row.querySelector(".badge"), state);
  Object.assign(row.querySelector("progress"), { max: progress.episodes, value: progress.episode });
  row.querySelector("[data-count]").textContent = `${progress.episode} of ${progress.episodes}`;
}

const refreshActive = throttled(0, async () => {
  for (const row of document.hidden ? [] : document.querySelectorAll("[data-job]")) {
    if (!isActive(row.querySelector(".badge").dataset.state)) continue;
    await api("GET", `/jobs/${row.dataset.job}`).then(showRow, (error) => {
      if (error.status !== 404) throw error;
      row.remove(); // The job was deleted.
    });
  }
});
setInterval(refreshActive, 1500);
