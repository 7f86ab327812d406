import "./appending.js";
import { api, start } from "./api.js";
import { Chart } from "./chart.js";
import { act, fillSettings, find, settingsOf, throttled } from "./dom.js";
import { showEstimate } from "./estimate.js";
import { explain } from "./failures.js";
import "./gallery.js";
import "./lists.js";
import { connectOwnModel, ownModel } from "./own_model.js";
import { chosenGroups, connectHolidays, showGroups } from "./planning.js";
import "./reading.js";
import { chosenRoles, requireTarget, showRoles } from "./roles.js";
import "./source.js";
import { keepFields } from "./visit.js";

const { id, columns } = JSON.parse(find("#dataset").textContent);
const chart = new Chart(find("#preview"));

const plot = throttled(0, async () => {
  const column = find("#plotted").value;
  try {
    const { x, y, calendar } = await api("GET", `/datasets/${id}/preview?${new URLSearchParams({ column, series: find("#series")?.value ?? "" })}`);
    chart.show({ x, calendar, marks: [{ label: column, style: "line", colour: "series-0", values: y }] });
  } catch (error) {
    chart.showEmpty(explain(error));
  }
});
for (const chooser of document.querySelectorAll("#plotted, #series")) chooser.onchange = plot;
find("#plotted").value = columns.find((c) => c.type === "number").name;
keepFields("#plotted, #series");
plot();

/** The settings of a job that is being cloned, for those that the form has no field for. */
let inherited = {};

async function fillFrom(job) {
  const { requested: settings, settings: recorded } = await api("GET", `/jobs/${encodeURIComponent(job)}`);
  fillSettings(find("#start"), { ...settings, holidays: recorded.holidays });
  for (const field of find("#start").querySelectorAll("[data-type]")) {
    if (Array.isArray(settings[field.name])) settings[field.name] = []; // An emptied list stays empty.
    else delete settings[field.name];
  }
  showRoles(recorded);
  showGroups(recorded.groups);
  if (recorded.model === "formula") {
    find("#own-model").checked = true;
    find('#start [name="model"]').value = "";
  }
  find("#follow").checked = settings.follow;
  find("#start details").open = true;
  inherited = settings;
}

function request() {
  const settings = { ...inherited, dataset: id, ...chosenRoles(), groups: chosenGroups(inherited.groups), ...settingsOf(find("#start")) };
  settings.follow = find("#follow").checked && !settings.holdout;
  // A formula and a program name their own columns.
  if (ownModel() || settings.forecaster) return { ...settings, targets: undefined, known: undefined, past: undefined, static: undefined, censored: undefined, holidays: undefined, groups: undefined, ...ownModel() };
  requireTarget(settings.targets);
  return { ...settings, formula: undefined };
}

connectHolidays(id);
const refreshEstimate = showEstimate(find("#start"), "/jobs", request);
const cloned = new URLSearchParams(location.search).get("clone");
act(find("#start .start button"), find("#start-error"), async () => {
  if (cloned) await fillFrom(cloned);
  keepFields("#start :is(input, select):not(#template)");
  connectOwnModel(request, inherited.formula);
  refreshEstimate();
});

find("#start").onsubmit = (event) => {
  event.preventDefault();
  act(event.target.querySelector(".start button"), find("#start-error"), () => start("/jobs", request()));
};
