import { api, apiPrefix } from "./api.js";
import { Chart, seriesColour } from "./chart.js";
import { act, element, find } from "./dom.js";
import { number } from "./format.js";
import "./lists.js";
import { linesPicture } from "./pictures.js";
import { isActive } from "./status.js";
import { SortedTable } from "./table.js";

const { experiment } = find("#comparison").dataset;
const query = new URLSearchParams(experiment ? { experiment } : location.search);
const cards = [...document.querySelectorAll("[data-chart]")];
const charts = Object.fromEntries(cards.map((card) => [card.dataset.chart, new Chart(card.querySelector(".chart"))]));
const table = new SortedTable(find("#scores"));

function chip({ charts }, { label }) {
  const made = element("i", { className: "chip" });
  made.style.color = `var(--${seriesColour((charts.calibration_error ?? charts.return_by_episode).curves.findIndex((curve) => curve.label === label))})`;
  return made;
}

const scoreColumn = ({ dataset: { chart: name } }, i) => ({
  title: cards[i].querySelector("h2").textContent,
  numeric: true,
  value: (row) => row.scores[name]?.mean,
  write: ({ scores: { [name]: { mean, sd } } }) => (sd == null ? number(mean) : `${number(mean, Math.min(sd || 1, Math.abs(mean) / 100))} ± ${number(sd, sd / 5)}`),
});

const columnsOf = (comparison) => [
  { title: "Method", value: (row) => row.method, write: (row) => [chip(comparison, row), row.method] },
  ...comparison.keys.map((key, i) => ({ title: key, value: (row) => row.values[i] })),
  { title: "Seeds", value: (row) => row.jobs.length, numeric: true },
  ...(comparison.split === "simulations" ? [] : [{ title: "Episodes", value: (row) => row.episodes, numeric: true }]),
  ...cards.map(scoreColumn),
];

async function refresh() {
  const asked = String(query);
  const comparison = await api("GET", `/comparison?${asked}`);
  if (asked !== String(query)) return;
  find("#split").value = comparison.split;
  find("#splits").hidden = comparison.splits.length < 2;
  for (const link of document.querySelectorAll("a[data-file]")) {
    link.href = `${apiPrefix}/comparison/files/${link.dataset.file}?${asked}`;
    link.ariaDisabled = null;
  }
  find("#basis").textContent = `${comparison.basis} A band is the range over seeds.`;
  table.show(columnsOf(comparison), comparison.rows);
  for (const [name, chart] of Object.entries(charts)) {
    const picture = comparison.charts[name] && linesPicture(comparison.charts[name]);
    if (picture) chart.show(picture);
    else chart.showEmpty("This fills in as the jobs get on, if they have this score.");
  }
}

async function follow() {
  // The badges are read first, so that the last refresh comes after the last job has ended.
  const active = [...document.querySelectorAll("[data-job] .badge")].some((badge) => isActive(badge.dataset.state));
  if (experiment) find("#cancel").hidden = !active;
  await act({}, find("#page-error"), refresh);
  if (active) setTimeout(follow, 1500);
}
follow();

find("#split").addEventListener("change", ({ target }) => {
  query.set("split", target.value);
  act({}, find("#page-error"), refresh);
});

find("#cancel")?.addEventListener("click", ({ target }) => act(target, find("#page-error"), () => api("POST", `/experiments/${experiment}/cancel`)));
find("#delete")?.addEventListener("click", ({ target }) =>
  act(target, find("#page-error"), async () => {
    if (!confirm("Delete this experiment and all its jobs?")) return;
    await api("DELETE", `/experiments/${experiment}`);
    location.assign("/experiments");
  }),
);
