import { api, apiPrefix, leave } from "./api.js";
import { Chart, seriesColour } from "./chart.js";
import { act, element, find, throttled } from "./dom.js";
import { number } from "./format.js";
import { showRow } from "./lists.js";
import { showModels } from "./models.js";
import { linesPicture } from "./pictures.js";
import { isActive } from "./status.js";
import { SortedTable } from "./table.js";
import { recall, remember } from "./visit.js";

const { experiment } = find("#comparison").dataset;
const query = new URLSearchParams(experiment ? { experiment } : location.search);
if (recall("split")) query.set("split", recall("split"));
const cards = [...document.querySelectorAll("[data-chart]")];
const charts = Object.fromEntries(cards.map((card) => [card.dataset.chart, new Chart(card.querySelector(".chart"))]));
/** One for each set of rows that are ranked against each other. */
const tables = [];

function chip({ charts }, { label }) {
  const made = element("i", { className: "chip" });
  made.style.color = `var(--${seriesColour((charts.crps ?? charts.calibration_error ?? charts.return_by_episode).curves.findIndex((curve) => curve.label === label))})`;
  return made;
}

function spread({ mean, sd }) {
  if (sd == null) return number(mean);
  const resolution = Math.max(Math.min(sd / 5, Math.abs(mean) / 100), Math.abs(mean) / 1000);
  return `${number(mean, resolution)} ± ${number(sd, resolution)}`;
}

const scoreColumn = ({ dataset: { chart: name } }, i) => ({
  title: cards[i].querySelector("h2").textContent,
  numeric: true,
  value: (row) => row.scores[name]?.mean,
  write: (row) => spread(row.scores[name]),
});

function gap({ difference }) {
  if (!difference) return "–";
  const write = (value) => number(value, (difference.high95 - difference.low95) / 20 || undefined);
  return [`+${write(difference.mean)} `, element("span", { className: "muted" }, `(${write(difference.low95)} to ${write(difference.high95)})`)];
}

const standingColumn = { title: "Standing", value: (row) => row.standing, write: ({ standing }) => (standing ? element("span", { className: `badge ${standing}` }, standing) : "–") };
const gapColumn = { title: "Gap in CRPS", numeric: true, value: (row) => row.standing && (row.difference?.mean ?? 0), write: gap };

// A narrow screen shows only the first few columns, so those say who is ahead.
const columnsOf = (comparison, rows) => [
  ...(rows.some((row) => row.standing) ? [standingColumn] : []),
  { title: "Method", value: (row) => row.method, write: (row) => [chip(comparison, row), row.method] },
  ...comparison.keys.map((key, i) => ({ title: key, value: (row) => row.values[i] })),
  ...(rows.some((row) => row.standing) ? [gapColumn] : []),
  ...cards.map(scoreColumn),
  { title: "Seeds", value: (row) => row.jobs.length, numeric: true },
  ...(comparison.split === "simulations" ? [] : [{ title: "Episodes", value: (row) => row.episodes, numeric: true }]),
];

function showTables(comparison) {
  const rankings = comparison.rankings.length > 0 ? comparison.rankings : [{}];
  const parts = find("#scores").children;
  rankings.forEach(({ verdict = "", basis = "" }, i) => {
    if (!parts[i]) {
      find("#scores").append(find("#ranking").content.cloneNode(true));
      tables[i] = new SortedTable(parts[i].querySelector("table"));
    }
    const rows = comparison.rows.filter((row) => row.ranking === i);
    parts[i].querySelector(".verdict").textContent = verdict;
    parts[i].querySelector(".caption").textContent = verdict ? `${basis} A gap is to the lowest CRPS, with its 95% interval.` : basis;
    tables[i].show(columnsOf(comparison, rows), rows);
  });
  while (parts.length > rankings.length) parts[rankings.length].remove();
  find("#notes").replaceChildren(...comparison.notes.map((note) => element("p", { className: "notice" }, note)));
}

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
  showModels(comparison);
  // Jobs that train no network have nothing to compare but their models.
  const isScored = comparison.models.length === 0 || Object.values(comparison.charts).some((chart) => chart.curves.length > 0);
  find("#scored").hidden = find("#basis").hidden = !isScored;
  showTables(comparison);
  for (const [name, chart] of Object.entries(charts)) {
    const picture = comparison.charts[name] && linesPicture(comparison.charts[name]);
    if (picture) chart.show(picture);
    else chart.showEmpty("This fills in as the jobs get on, if they have this score.");
  }
}

function clear(message) {
  find("#scores").replaceChildren();
  for (const chart of Object.values(charts)) chart.showEmpty(message);
}

const follow = throttled(0, async () => {
  // The badges are read first, so that the last refresh comes after the last job has ended.
  const states = [...document.querySelectorAll("[data-job] .badge")].map((badge) => badge.dataset.state);
  const active = states.some(isActive);
  if (experiment) find("#cancel").hidden = !active;
  if (experiment) find("#resume").hidden = !states.includes("cancelled") && !states.includes("failed");
  await refresh();
  clearTimeout(timer);
  if (active) timer = setTimeout(follow, 1500);
});
let timer;
follow();

find("#split").addEventListener("change", ({ target }) => {
  query.set("split", target.value);
  remember("split", target.value);
  clear("Loading…");
  follow();
});

for (const verb of ["cancel", "resume"]) {
  find(`#${verb}`)?.addEventListener("click", ({ target }) =>
    act(target, find("#page-error"), async () => {
      (await api("POST", `/experiments/${experiment}/${verb}`)).jobs.forEach(showRow);
      follow();
    }),
  );
}
find("#delete")?.addEventListener("click", ({ target }) =>
  act(target, find("#page-error"), async () => {
    if (!confirm("Delete this experiment and all its jobs?")) return;
    await api("DELETE", `/experiments/${experiment}`);
    await leave("/experiments");
  }),
);
