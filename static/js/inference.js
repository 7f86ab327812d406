// The form that starts an amortize job.
import { api } from "./api.js";
import { act, fillSettings, find, settingsOf } from "./dom.js";
import { showEstimate } from "./estimate.js";
import "./gallery.js";
import { uploadSets } from "./upload.js";

const [form, template, formula, problem] = ["#start", "#template", "#formula", "#start-error"].map(find);

function request() {
  const { simulator } = template.selectedOptions[0].dataset;
  return { kind: "amortize", ...(simulator ? { simulator } : { formula: formula.value }), ...settingsOf(form) };
}

template.onchange = () => {
  formula.value = template.value;
  formula.hidden = !template.value;
};
formula.value ||= template.value;

/** Chooses a dataset, which may be too new or too old to be listed. */
function choose(key, id, name = id) {
  const select = find(`#${key}`);
  if (![...select.options].some((option) => option.value === id)) select.add(new Option(name, id));
  select.value = id;
}

const refreshEstimate = showEstimate(form, "/jobs", request);

for (const input of form.querySelectorAll("[data-for]")) {
  input.onchange = () =>
    act(form.querySelector(".primary"), problem, async () => {
      const { id, name } = await uploadSets(input.files[0]);
      choose(input.dataset.for, id, name);
      input.value = "";
      refreshEstimate();
    });
}

async function fillFrom(job) {
  const { settings } = await api("GET", `/jobs/${encodeURIComponent(job)}`);
  fillSettings(find("#advanced"), settings);
  for (const key of ["dataset", "simulation_data"]) choose(key, settings[key] ?? "");
  template.selectedIndex = Math.max(0, [...template.options].findIndex((option) => settings.simulator && option.dataset.simulator === settings.simulator));
  template.onchange();
  formula.value = settings.formula ?? "";
  find("#advanced").open = true;
}

const query = new URLSearchParams(location.search);
if (query.has("dataset")) choose("dataset", query.get("dataset"));
if (query.has("clone")) act(form.querySelector(".primary"), problem, () => fillFrom(query.get("clone")).then(refreshEstimate));
refreshEstimate();

form.onsubmit = (event) => {
  event.preventDefault();
  act(form.querySelector(".primary"), problem, async () => location.assign(`/jobs/${(await api("POST", "/jobs", request())).id}`));
};
