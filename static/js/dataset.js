import { api } from "./api.js";
import { Chart } from "./chart.js";
import { act, find, settingsOf, throttled } from "./dom.js";
import "./lists.js";

const { id } = find("#dataset").dataset;
const chart = new Chart(find("#preview"));

const plot = throttled(0, async () => {
  const column = find("#plotted").value;
  try {
    const { x, y, calendar } = await api("GET", `/datasets/${id}/preview?${new URLSearchParams({ column })}`);
    chart.show({ x, calendar, marks: [{ label: column, style: "line", colour: "series-0", values: y }] });
  } catch (error) {
    chart.showEmpty(error.message);
  }
});
find("#plotted").onchange = plot;
plot();

find("#start").onsubmit = (event) => {
  event.preventDefault();
  act(event.target.querySelector("button"), find("#start-error"), async () => {
    const settings = { dataset: id, targets: [], known: [], past: [], ...settingsOf(event.target) };
    for (const use of document.querySelectorAll("[data-column]")) settings[use.value]?.push(use.dataset.column);
    if (settings.targets.length === 0) throw new Error("Choose “Forecast it” for at least one column.");
    location.assign(`/jobs/${(await api("POST", "/jobs", settings)).id}`);
  });
};

find("#delete").onclick = ({ target }) =>
  act(target, find("#page-error"), async () => {
    if (!confirm("Delete this dataset?")) return;
    await api("DELETE", `/datasets/${id}`);
    location.assign("/datasets");
  });
