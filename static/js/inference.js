// The form that starts an amortize job.
import { api, start } from "./api.js";
import { act, fillSettings, find, settingsOf } from "./dom.js";
import { showEstimate } from "./estimate.js";
import { chosenModel, connectFormula } from "./formula.js";
import "./gallery.js";
import { connectPriorCheck } from "./prior_check.js";
import { uploadSets } from "./upload.js";
import { keepFields, rememberField } from "./visit.js";

const [form, problem] = ["#start", "#start-error"].map(find);

const request = () => ({ kind: "amortize", ...chosenModel(), ...settingsOf(form) });

/** Chooses a dataset, which may be too new or too old to be listed. */
function choose(key, id, name = id) {
  const select = find(`#${key}`);
  if (![...select.options].some((option) => option.value === id)) select.add(new Option(name, id));
  select.value = id;
}

for (const input of form.querySelectorAll("[data-for]")) {
  input.onchange = () =>
    act(form.querySelector(".primary"), problem, async () => {
      const { id, name } = await uploadSets(input.files[0]);
      choose(input.dataset.for, id, name);
      rememberField(find(`#${input.dataset.for}`));
      input.value = "";
      form.dispatchEvent(new Event("change"));
    });
}

/** Returns the settings that it has filled in. */
async function fillFrom(job) {
  const { requested: settings } = await api("GET", `/jobs/${encodeURIComponent(job)}`);
  fillSettings(find("#advanced"), settings);
  fillSettings(find("#reading"), { ...settings, series: settings.series?.filter((name) => name !== "none") });
  for (const key of ["dataset", "simulation_data"]) choose(key, settings[key] ?? "");
  find("#advanced").open = true;
  return settings;
}

const query = new URLSearchParams(location.search);
if (query.has("dataset")) choose("dataset", query.get("dataset"));
act(form.querySelector(".primary"), problem, async () => {
  let cloned;
  try {
    if (query.has("clone")) cloned = await fillFrom(query.get("clone"));
  } finally {
    connectFormula(cloned);
    keepFields("#start [data-type]");
    showEstimate(form, "/jobs", request);
    connectPriorCheck(form, request);
  }
});

form.onsubmit = (event) => {
  event.preventDefault();
  act(form.querySelector(".primary"), problem, () => start("/jobs", request()));
};
