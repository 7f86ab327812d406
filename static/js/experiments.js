import { api, start } from "./api.js";
import { act, element, find, throttled } from "./dom.js";
import { showEstimate } from "./estimate.js";
import "./lists.js";
import { parseGrid } from "./parse.js";
import { chosenRoles, requireTarget, roleKeys, showRoles } from "./roles.js";
import { keepFields } from "./visit.js";

const chosenData = () => find("#data").selectedOptions[0];
/** The dataset or preset whose columns are listed. */
let listed;

function request() {
  const data = chosenData();
  if (data !== listed) throw new Error("The dataset's columns have not been loaded yet.");
  const typed = parseGrid(find("#grid").value, find("#grid").dataset.lists.split(" "));
  const spec = { name: find("#name").value, settings: { [data.dataset.key]: data.value }, grid: {} };
  if (data.dataset.key === "dataset") {
    const roles = chosenRoles(roleKeys.flatMap((key) => typed.get(key) ?? []).flat());
    if (!typed.has("targets")) requireTarget(roles.targets);
    Object.assign(spec.settings, roles);
  }
  for (const [key, values] of typed) {
    if (values.length > 1) spec.grid[key] = values;
    else spec.settings[key] = values[0];
  }
  spec.seeds = Array.from({ length: find("#seeds").valueAsNumber }, (_, i) => i + 1);
  return spec;
}

function roleField(column, isText) {
  const list = find("#role").content.firstElementChild.cloneNode(true);
  Object.assign(list, { name: chosenData().value, ariaLabel: `Use of ${column}` });
  list.dataset.column = column;
  if (isText) list.querySelector('[value="targets"]').remove();
  return element("label", { className: "field" }, column, list);
}

const listColumns = throttled(0, async () => {
  const data = chosenData();
  find("#roles").hidden = true;
  const roles = data.dataset.key === "dataset" ? await api("GET", `/datasets/${data.value}/roles`) : { columns: [], texts: [] };
  if (data !== chosenData()) return;
  find("#roles .fields").replaceChildren(...roles.columns.map((name) => roleField(name, false)), ...roles.texts.map((name) => roleField(name, true)));
  find("#roles").hidden = roles.columns.length === 0;
  showRoles(roles);
  keepFields("[data-column]");
  listed = data;
  refreshEstimate();
});

keepFields("#data, #seeds, #name, #grid");
const refreshEstimate = showEstimate(find("#experiment"), "/experiments", request);
find("#data").onchange = listColumns;
listColumns();
find("#experiment").onsubmit = (event) => {
  event.preventDefault();
  act(event.target.querySelector("button"), find("#experiment-error"), () => start("/experiments", request()));
};
