// What the pages of all jobs with a sampler share: its events, its charts, and the slider that chooses an episode.
import { api } from "./api.js";
import { Chart } from "./chart.js";
import { connectControls } from "./controls.js";
import { find, throttled } from "./dom.js";
import { listFiles } from "./downloads.js";
import { History } from "./history.js";
import { essPicture, linesPicture, temperingPicture } from "./pictures.js";
import { isActive, showActivity, showJob } from "./status.js";
import { follow } from "./stream.js";

/** onEvents is called as events come, onResults when there may be new results, and onSlide when another episode is chosen. */
export function connectLive({ onEvents, onResults, onSlide = onResults }) {
  let job = JSON.parse(find("#job").textContent);
  const path = `/jobs/${job.id}`;
  const history = new History();
  const slider = find("#episode");
  /** The episode that the user has gone back to. Without one, the charts follow the newest. */
  let chosenEpisode;
  const episode = () => chosenEpisode ?? job.progress.episode;

  const charts = {};
  for (const card of document.querySelectorAll("[data-chart]")) charts[card.dataset.chart] = new Chart(card.querySelector(".chart"));

  function draw(name, picture) {
    if (picture) charts[name]?.show(picture);
    else charts[name]?.showEmpty(isActive(job.state) ? "This fills in as episodes are assimilated." : "This job has nothing to show here.");
  }

  const drawEvents = throttled(150, async () => {
    await new Promise(requestAnimationFrame); // A hidden tab draws nothing.
    showActivity(job, history);
    onEvents?.(job, history);
    if (!history.latest && history.episodes.length <= job.progress.episode && job.progress.episode > 0) return; // They are on their way.
    draw("ess", essPicture(history, job.settings));
    draw("tempering", temperingPicture(history, job.settings, chosenEpisode ?? history.latest?.episode));
  });

  const refreshEpisodes = throttled(700, async () => {
    for (const [name, lines] of Object.entries(await api("GET", `${path}/charts`))) draw(name, linesPicture(lines));
  });

  function placeSlider() {
    Object.assign(slider, { max: job.progress.episode, disabled: job.progress.episode < 2 });
    find("#episode-shown").value = slider.value = episode();
  }

  const refreshJob = throttled(400, async () => {
    job = await api("GET", path);
    showJob(job);
    if (slider) placeSlider();
    drawEvents();
    onResults();
    refreshEpisodes();
    await listFiles(job);
  });

  // No event tells a job that does not follow of new rows, and yet its forecast starts from them.
  const checkDataset = throttled(0, async () => {
    if (document.hidden || job.kind !== "assimilate" || job.settings.follow) return;
    if ((await api("GET", path)).newest_dataset_version !== job.newest_dataset_version) refreshJob();
  });
  setInterval(checkDataset, 2000);
  document.addEventListener("visibilitychange", checkDataset);

  connectControls(job, (changed) => (job = changed));
  slider?.addEventListener("input", () => {
    chosenEpisode = slider.value === slider.max ? undefined : slider.valueAsNumber;
    placeSlider();
    drawEvents();
    onSlide();
  });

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
  return { path, charts, draw, episode, job: () => job };
}
