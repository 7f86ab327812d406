// A dataset's reading options: the answers to its question, and the form that overrules a decision.
import { api, leave } from "./api.js";
import { act, element, find, settingsOf } from "./dom.js";
import { showSheet } from "./sheet.js";

const dataset = JSON.parse(find("#dataset").textContent);
const form = find("#options");

const reread = (control, options, alert = find("#reading-error")) =>
  act(control, alert, async () => {
    await api("PUT", `/datasets/${dataset.id}/options?draft=true`, options);
    await leave();
  });

const written = (value) => (value.constructor === Object ? JSON.stringify(value) : [value].flat().join(", "));
for (const [name, value] of Object.entries(dataset.options)) form.elements[name].value = written(value);
form.onsubmit = (event) => {
  event.preventDefault();
  // A field that is untouched keeps its list whole, even if an item has a comma in it.
  const untouched = Object.entries(dataset.options).filter(([name, value]) => form.elements[name].value === written(value));
  reread(form.querySelector("button"), { ...settingsOf(form), ...Object.fromEntries(untouched) }, find("#options-error"));
};

if (dataset.question) {
  const choices = [...dataset.question.choices];
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  if (dataset.question.code === "clock_change" && timeZone.includes("/")) choices.unshift({ label: `The clock is that of ${timeZone}`, options: { timezone: timeZone } });
  const button = ({ label, options, outcome }) => {
    const answered = { ...dataset.options, ...options };
    for (const list of ["missing", "ignore", "keep"]) if (options[list]) answered[list] = [...(dataset.options[list] ?? []), ...options[list]];
    return element("button", { type: "button", onclick: ({ currentTarget }) => reread(currentTarget, answered) }, label, element("small", {}, outcome ?? ""));
  };
  find("#choices").replaceChildren(...choices.map(button));
}

showSheet(dataset, reread);

find("#delete").onclick = ({ target }) =>
  act(target, find("#page-error"), async () => {
    if (!confirm("Delete this dataset?")) return;
    await api("DELETE", `/datasets/${dataset.id}`);
    await leave("/datasets");
  });
