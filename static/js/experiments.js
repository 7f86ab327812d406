import { api } from "./api.js";
import { act, find } from "./dom.js";
import { showEstimate } from "./estimate.js";
import "./lists.js";

function literal(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Reads lines of "key = value, value". Commas within brackets or quotes do not part values. */
function parseGrid(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  return lines.map((line) => {
    const [, key, values] = line.match(/^\s*(\w+)\s*[=:]\s*(\S.*)$/) ?? [];
    if (!key) throw new Error(`Write “${line}” as key = value.`);
    return [key, values.match(/(\[[^\]]*\]|"[^"]*"|[^,])+/g).map((value) => literal(value.trim()))];
  });
}

function request() {
  const [data] = find("#data").selectedOptions;
  const spec = { name: find("#name").value, settings: { [data.dataset.key]: data.value }, grid: {} };
  for (const [key, values] of parseGrid(find("#grid").value)) {
    if (values.length > 1) spec.grid[key] = values;
    else spec.settings[key] = values[0];
  }
  spec.seeds = Array.from({ length: find("#seeds").valueAsNumber }, (_, i) => i + 1);
  return spec;
}

showEstimate(find("#experiment"), "/experiments", request);
find("#experiment").onsubmit = (event) => {
  event.preventDefault();
  act(event.target.querySelector("button"), find("#experiment-error"), async () => location.assign(`/experiments/${(await api("POST", "/experiments", request())).id}`));
};
