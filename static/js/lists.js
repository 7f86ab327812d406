// Shows times in the reader's zone, and keeps the rows of active jobs up to date.
import { api } from "./api.js";
import { isActive, showBadge } from "./status.js";

for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

async function refresh(row) {
  const { state, progress } = await api("GET", `/jobs/${row.dataset.job}`);
  showBadge(row.querySelector(".badge"), state);
  Object.assign(row.querySelector("progress"), { max: progress.episodes, value: progress.episode });
  row.querySelector("[data-count]").textContent = `${progress.episode} of ${progress.episodes}`;
}

setInterval(() => {
  for (const row of document.hidden ? [] : document.querySelectorAll("[data-job]")) {
    if (isActive(row.querySelector(".badge").dataset.state)) refresh(row).catch(console.warn);
  }
}, 1500);
