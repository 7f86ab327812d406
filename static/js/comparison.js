import { api, apiPrefix } from "./api.js";
import { Chart, seriesColour } from "./chart.js";
import { act, element, find } from "./dom.js";
import { number } from "./format.js";
import "./lists.js";
import { linesPicture } from "./pictures.js";
import { isActive } from "./status.js";

const { experiment } = find("#comparison").dataset;
const query = new URLSearchParams(experiment ? { experiment } : location.search);
const scoreTitles = { crps: "CRPS", calibration_error: "Calibration error", nrmse: "NRMSE", r2: "R²" };
const charts = Object.fromEntries(Object.keys(scoreTitles).map((name) => [name, new Chart(find(`[data-chart="${name}"] .chart`))]));
let comparison;
let sorting = { column: -1, sign: 1 };

/** Each column has a title, a value to sort by, and perhaps another way to write it. */
const columnsOf = ({ keys }) => [
  { title: "Method", value: (row) => row.method },
  ...keys.map((key, i) => ({ title: key, value: (row) => row.values[i] })),
  { title: "Seeds", value: (row) => row.jobs.length, numeric: true },
  { title: "Episodes", value: (row) => row.episodes, numeric: true },
  ...Object.entries(scoreTitles).map(([name, title]) => ({
    title,
    numeric: true,
    value: (row) => row.scores[name].mean,
    write: ({ scores: { [name]: { mean, sd } } }) => (sd == null ? number(mean) : `${number(mean, Math.min(sd || 1, Math.abs(mean) / 100))} ± ${number(sd, sd / 5)}`),
  })),
];

function showTable() {
  const columns = columnsOf(comparison);
  const focused = [...find("#scores").querySelectorAll("button")].indexOf(document.activeElement);
  const heading = ({ title, numeric }, column) => {
    const sort = () => {
      sorting = { column, sign: sorting.column === column ? -sorting.sign : 1 };
      showTable();
    };
    const ariaSort = sorting.column === column ? (sorting.sign > 0 ? "ascending" : "descending") : null;
    return element("th", { className: numeric ? "number" : "", ariaSort }, element("button", { className: "sort", onclick: sort }, title));
  };
  const by = columns[sorting.column]?.value ?? (() => 0);
  const order = (a, b) => (Number.isNaN(a - b) ? String(a).localeCompare(b) : a - b);
  const rows = comparison.rows.toSorted((a, b) => (by(a) == null) - (by(b) == null) || sorting.sign * order(by(a), by(b)));
  const line = (row) => {
    const cells = columns.map(({ value, write = value, numeric }) => element("td", { className: numeric ? "number" : "" }, String(write(row))));
    const chip = element("i", { className: "chip" });
    chip.style.color = `var(--${seriesColour(comparison.charts.crps.curves.findIndex((curve) => curve.label === row.label))})`;
    cells[0].prepend(chip);
    return element("tr", {}, ...cells);
  };
  find("#scores").replaceChildren(element("thead", {}, element("tr", {}, ...columns.map(heading))), element("tbody", {}, ...rows.map(line)));
  find("#scores").querySelectorAll("button")[focused]?.focus();
}

async function refresh() {
  const asked = String(query);
  const answer = await api("GET", `/comparison?${asked}`);
  if (asked !== String(query)) return;
  comparison = answer;
  find("#split").value = comparison.split;
  find("#splits").hidden = comparison.splits.length < 2;
  for (const link of document.querySelectorAll("a[data-file]")) {
    link.href = `${apiPrefix}/comparison/files/${link.dataset.file}?${asked}`;
    link.ariaDisabled = null;
  }
  const where = comparison.split === "holdout" ? "On the held-out steps" : "On each next episode; the table averages the last tenth of them";
  find("#basis").textContent = `${where}. A band is the range over seeds.`;
  showTable();
  for (const [name, chart] of Object.entries(charts)) {
    const picture = linesPicture(comparison.charts[name]);
    if (picture) chart.show(picture);
    else chart.showEmpty("This fills in as episodes are assimilated.");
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
