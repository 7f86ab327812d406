// @ts-check
// A page's formula, and its list "Start from". Whatever is typed joins that list as a draft, and stays in it on that
// page for as long as the tab is open.
import { recall, remember } from "./visit.js";

const list = /** @type {HTMLSelectElement} */ (document.getElementById("template"));
const editor = /** @type {HTMLTextAreaElement} */ (document.getElementById("formula"));
const drafts = /** @type {HTMLOptGroupElement} */ (document.getElementById("drafts"));
const reassurance = /** @type {HTMLElement} */ (document.getElementById("draft-kept"));
const draftsKey = `formulas ${location.pathname}`;

/** @returns {HTMLOptionElement} */
function chosen() {
  return list.selectedOptions[0];
}

/** @param {string} text */
function addDraft(text) {
  const count = drafts.children.length + 1;
  const draft = new Option(count === 1 ? "Your formula" : `Your formula ${count}`, text);
  drafts.append(draft);
  drafts.hidden = false;
  return draft;
}

/** @param {HTMLOptionElement} option */
function choose(option) {
  option.selected = true;
  remember("model", option.text);
  reassurance.hidden = drafts.hidden || drafts.contains(option);
}

/** @param {HTMLOptionElement} option */
function show(option) {
  choose(option);
  editor.value = option.value;
  editor.hidden = "simulator" in option.dataset;
}

function keepTyped() {
  const draft = drafts.contains(chosen()) ? chosen() : addDraft("");
  draft.value = editor.value;
  choose(draft);
  const texts = [...drafts.querySelectorAll("option")].map((option) => option.value);
  sessionStorage.setItem(draftsKey, JSON.stringify(texts));
}

/**
 * Shows the model that this visit had last, or else a cloned job's, the newest draft or the first example.
 * @param {{formula?: string, simulator?: string}} [cloned] The settings of a job to start from.
 */
export function connectFormula(cloned) {
  let first = list.options[0];
  for (const text of JSON.parse(sessionStorage.getItem(draftsKey) ?? "[]")) {
    first = addDraft(text);
  }
  if (cloned?.simulator) {
    first = [...list.options].find((option) => option.dataset.simulator === cloned.simulator) ?? first;
  } else if (cloned?.formula) {
    first = new Option("The cloned job", cloned.formula);
    list.prepend(first);
  }
  show([...list.options].find((option) => option.text === recall("model")) ?? first);
  list.addEventListener("change", () => show(chosen()));
  editor.addEventListener("input", keepTyped);
  editor.readOnly = false;
}

/** @returns {{formula: string} | {simulator: string}} The settings that name the model on show. */
export function chosenModel() {
  const { simulator } = chosen().dataset;
  return simulator ? { simulator } : { formula: editor.value };
}
