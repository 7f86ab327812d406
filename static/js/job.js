import { api, apiPrefix } from "./api.js";
import { Chart } from "./chart.js";
import { act, element, find, throttled } from "./dom.js";
import { History } from "./history.js";
import { essPicture, fanPicture, metricPicture, temperingPicture } from "./pictures.js";
import { isActive, showActivity, showJob, showScores } from "./status.js";
import { follow } from "./stream.js";

let job = JSON.parse(find("#job").textContent);
const path = `/jobs/${job.id}`;
const history = new History();
const slider = find("#episode");
/** The episode that the user has gone back to. Without one, the charts follow the newest. */
let chosenEpisode;

const charts = {};
for (const card of document.querySelectorAll("[data-chart]")) charts[card.dataset.chart] = new Chart(card.querySelector(".chart"));

function draw(name, picture) {
  if (picture) charts[name].show(picture);
  else charts[name].showEmpty(isActive(job.state) ? "This fills in as episodes are assimilated." : "Nothing to show for this job.");
}

const view = () => new URLSearchParams({ target: find("#target").value, episode: chosenEpisode ?? 0 });

const redraw = throttled(150, async () => {
  await new Promise(requestAnimationFrame); // A hidden tab draws nothing.
  showActivity(job, history);
  showScores(history);
  draw("ess", essPicture(history, job.settings));
  draw("tempering", temperingPicture(history, job.settings, chosenEpisode ?? history.latest?.episode));
  for (const name of ["crps", "calibration_error", "nrmse", "r2"]) draw(name, metricPicture(history, name));
});

const refreshView = throttled(100, async () => {
  slider.max = job.progress.episode;
  slider.disabled = job.progress.episode < 2;
  find("#episode-shown").value = slider.value = chosenEpisode ?? job.progress.episode;
  for (const link of job.progress.episode > 0 ? document.querySelectorAll("a[data-file]") : []) {
    link.href = `${apiPrefix}${path}/files/${link.dataset.file}${link.closest("[data-chart]") ? `?${view()}` : ""}`;
    link.ariaDisabled = null;
  }
  draw("backtest", fanPicture(await api("GET", `${path}/backtest?${view()}`)));
});

let listed;
async function listFiles() {
  const files = (await api("GET", `${path}/files`)).files.filter((f) => !/^image\/|pdf$/.test(f.content_type));
  if (listed === (listed = JSON.stringify(files))) return; // Rebuilding the list would drop the focus.
  const item = ({ name, description }) =>
    element("li", {}, element("a", { href: `${apiPrefix}${path}/files/${name}` }, name), element("span", { className: "caption" }, description));
  find("#files").replaceChildren(...files.map(item));
}

const refreshJob = throttled(400, async () => {
  job = await api("GET", path);
  showJob(job);
  redraw();
  refreshView();
  await listFiles();
});

for (const verb of ["cancel", "resume"]) {
  find(`#${verb}`).onclick = ({ target }) =>
    act(target, find("#page-error"), async () => {
      showJob((job = await api("POST", `${path}/${verb}`)));
      find(isActive(job.state) ? "#cancel" : "#resume").focus();
    });
}
find("#delete").onclick = ({ target }) =>
  act(target, find("#page-error"), async () => {
    if (!confirm(`Delete the job “${job.name}” and its results?`)) return;
    await api("DELETE", path);
    location.assign("/jobs");
  });
find("#target").onchange = refreshView;
slider.oninput = () => {
  chosenEpisode = slider.value === slider.max ? undefined : slider.valueAsNumber;
  redraw();
  refreshView();
};

showJob(job);
redraw();
follow(
  job.id,
  (event) => {
    history.add(event);
    if (event.type === "stage") redraw();
    else refreshJob();
  },
  (connected) => {
    find("#offline").hidden = connected;
    if (connected) refreshJob();
  },
);
