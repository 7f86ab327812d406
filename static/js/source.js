// @ts-check
// A dataset's source: how its fetches go, and the file that waits for an answer.
import { api, apiPrefix } from "./api.js";
import { act, element, show } from "./dom.js";
import { durationInWords, localTime } from "./durations.js";
import { part, redraw } from "./parts.js";
import { poll } from "./polling.js";
import { fillSourceForm, onSourceSubmit } from "./source_form.js";

/**
 * @typedef {{digest: string, code: string, choices?: {label: string, options: object}[]}} HeldFile
 * @typedef {object} Source
 * @property {string} location
 * @property {string} every
 * @property {object} [options]
 * @property {string | null} last_success
 * @property {string | null} next_try
 * @property {string} [error]
 * @property {boolean} [gone]
 * @property {HeldFile} [held]
 */

/** @type {Record<string, string>} What it means to overrule each doubt. */
const acceptances = {
  revises_past: "Accept its corrections",
  unlike_dataset: "Add it all the same",
  cut_off: "It is whole: add it",
};

/** @type {{id: string, version: number}} */
const dataset = JSON.parse(part("#dataset").textContent);
const path = `/datasets/${dataset.id}/source`;
const settings = /** @type {HTMLDetailsElement} */ (part("#source-settings"));

/** @type {Source | undefined} */
let source;
let hasSource = settings?.dataset.isSet === "true";
let reload = () => {};

/**
 * @param {HTMLElement} button
 * @param {() => Promise<unknown>} request
 */
function onClick(button, request) {
  button.addEventListener("click", () => act(button, part("#source-error"), () => request().finally(reload)));
  return button;
}

/** @param {HeldFile} held */
function answersTo({ digest, code, choices = [] }) {
  const address = `${path}/held?digest=${digest}`;

  /**
   * @param {string} label
   * @param {string} method
   * @param {object} [body]
   */
  function answer(label, method, body) {
    const button = element("button", { type: "button", value: digest }, label);
    return onClick(button, () => api(method, address, body));
  }

  return [
    ...choices.map(({ label, options }) => answer(label, "POST", { options })),
    ...(acceptances[code] ? [answer(acceptances[code], "POST", {})] : []),
    answer("Pass over this file", "DELETE"),
    element("a", { className: "button", href: `${apiPrefix}${path}/held` }, "Download it"),
  ];
}

/** @param {Source} source */
function timesOf({ last_success: success, next_try: next, gone }) {
  const past = success ? `The last good fetch was at ${localTime(success)}.` : "No fetch has succeeded yet.";
  if (gone) {
    return `${past} The publisher says that the file is gone for good, so it is fetched again only when you ask.`;
  }
  return `${past} ${next ? `The next is at ${localTime(next)}.` : "It is being fetched."}`;
}

function showSource() {
  part("#source-state").textContent = source
    ? `Rows come from ${source.location}, every ${durationInWords(source.every).replace(/^1 /, "")}.`
    : "A source brings new rows from a URL or a folder, on a schedule.";
  show(part("#source-times"), source && timesOf(source));
  show(part("#source-trouble"), source?.error && `${source.error}. The dataset is as it was.`);
  redraw(part("#held"), source?.held ? answersTo(source.held) : []);
  part("#held").hidden = !source?.held;
  part("#source-stopped").hidden = !source?.error;
  part("#source-actions").hidden = !source;
  part("#source-settings summary").textContent = source ? "Change the source" : "Set a source";
}

async function load() {
  source = hasSource ? await api("GET", path) : undefined;
  showSource();
  if (source && !settings.open) {
    fillSourceForm(source);
  }
  if (source) {
    part("#source-news").hidden = (await api("GET", `/datasets/${dataset.id}`)).version === dataset.version;
  }
}

if (settings) {
  reload = poll(2, load);
  onClick(part("#fetch"), () => api("POST", `${path}/fetch`));
  onClick(part("#remove-source"), async () => {
    if (confirm("Stop fetching? The rows that have come are kept.")) {
      await api("DELETE", path);
      hasSource = false;
    }
  });
  onSourceSubmit(async (request) => {
    await api("PUT", path, { ...request, options: source?.options });
    hasSource = true;
    settings.open = false;
    reload();
  });
}
