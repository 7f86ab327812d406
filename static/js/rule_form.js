// @ts-check
// The form for a new alert, which says as it is filled in how the rule would have done in the past.
import { api } from "./api.js";
import { show, throttled } from "./dom.js";
import { readDuration } from "./durations.js";
import { input, part, select } from "./parts.js";
import { refusalOf } from "./polling.js";

/**
 * @typedef {object} Rule
 * @property {string} [name]
 * @property {number} [above]
 * @property {number} [below]
 * @property {number} [chance]
 * @property {boolean} [forecast_only]
 * @property {number} [surprise]
 * @property {string} [stale_after]
 * @property {boolean} [failure]
 * @property {string} [series]
 * @property {string} [target]
 * @property {string} [webhook]
 * @property {string} [format]
 * @property {string} [email]
 *
 * @typedef {() => {series: string, target: string}} Chosen
 */

/**
 * @param {Chosen} chosen
 * @returns {Rule}
 */
export function chosenCondition(chosen) {
  const condition = select("#condition").value;
  const { series, target } = chosen();
  const watched = select("#watched")?.value === "chosen" ? { series, target } : {};
  switch (condition) {
    case "failure":
      return { failure: true };
    case "stale_after":
      return { ...watched, stale_after: readDuration("#stale-after") };
    case "surprise":
      return { ...watched, surprise: Number(select("#rarity").value) };
    default:
      return {
        ...watched,
        [condition]: input("#level").valueAsNumber,
        chance: input("#least-chance").valueAsNumber / 100,
        forecast_only: select("#go-by").value === "forecast",
      };
  }
}

/** @returns {Rule} */
export function chosenChannels() {
  const webhook = input("#webhook").value;
  return { webhook, format: webhook ? select("#format").value : undefined, email: input("#email").value };
}

/** @param {Chosen} chosen */
function showFields(chosen) {
  const condition = select("#condition").value;
  for (const field of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("#rule [data-for]"))) {
    field.hidden = !field.dataset.for?.split(" ").includes(condition);
    field.querySelector("input")?.toggleAttribute("required", !field.hidden);
  }
  const { series, target } = chosen();
  select("#watched")?.options[0].replaceChildren(series ? `${target} in ${series}` : target);
}

/**
 * @param {string} path The job's alerts', in the API.
 * @param {Chosen} chosen
 */
export function connectRuleForm(path, chosen) {
  const rehearsal = part("#rehearsal");
  let wanted = "";

  const rehearse = throttled(500, async () => {
    const asked = wanted;
    if (asked === "") {
      return;
    }
    const text = await api("POST", `${path}/backtest`, JSON.parse(asked)).then(
      (answer) => answer.text,
      (error) => `It cannot be tried on the past: ${refusalOf(error)}.`,
    );
    if (asked === wanted) {
      show(rehearsal, text);
    }
  });

  function refresh() {
    showFields(chosen);
    const rule = chosenCondition(chosen);
    const isComplete = Number.isFinite(rule.above ?? rule.below) && input("#least-chance").checkValidity();
    const next = isComplete || rule.surprise ? JSON.stringify(rule) : "";
    if (next !== wanted) {
      wanted = next;
      show(rehearsal, wanted && "Trying it on the past…");
      rehearse();
    }
  }

  part("#rule").addEventListener("input", refresh);
  for (const chooser of document.querySelectorAll("#series, #target")) {
    chooser.addEventListener("change", refresh);
  }
  refresh();
}
