// @ts-check
// The start form's fields for holidays and groups.
import { api } from "./api.js";
import { act } from "./dom.js";
import { chosenRoles, requireTarget } from "./roles.js";

const holidays = /** @type {HTMLSelectElement | null} */ (document.querySelector("#holidays"));
const boxes = [.../** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("#planning [type=checkbox]"))];
const countries = new Intl.DisplayNames("en", { type: "region" });

/** @param {string} code Such as DE-BY. */
function placeName(code) {
  return `${countries.of(code.slice(0, 2))} (${code})`;
}

/** @param {HTMLInputElement} box */
function groupingOf(box) {
  return box.value === "" ? [] : [box.value];
}

/**
 * @param {string[]} grouping
 * @returns {HTMLInputElement | undefined}
 */
function boxOf(grouping) {
  return boxes.find((box) => JSON.stringify(groupingOf(box)) === JSON.stringify(grouping));
}

/**
 * @param {string[][]} [inherited] Those of a job that is being cloned. Any that has no box is kept.
 * @returns {string[][]}
 */
export function chosenGroups(inherited = []) {
  const ticked = boxes.filter((box) => box.checked).map(groupingOf);
  return [...ticked, ...inherited.filter((grouping) => !boxOf(grouping))];
}

/** @param {string[][]} [groups] */
export function showGroups(groups = []) {
  for (const box of boxes) {
    box.checked = groups.some((grouping) => boxOf(grouping) === box);
  }
}

/**
 * @param {string} dataset
 * @param {HTMLSelectElement} list
 */
async function suggest(dataset, list) {
  const { targets } = chosenRoles();
  requireTarget(targets);
  const [column] = targets;
  /** @type {{places: string[]}} */
  const { places } = await api("GET", `/datasets/${dataset}/holidays?${new URLSearchParams({ column })}`);
  const status = /** @type {HTMLElement} */ (document.querySelector("#suggestion"));
  if (places.length === 0) {
    status.textContent = `“${column}” does not stand out on the holidays of any place that is listed.`;
    return;
  }
  const [likeliest, ...others] = places.map(placeName);
  const rivals = others.length > 0 ? ` Next come ${others.join(" and ")}.` : "";
  status.textContent = `“${column}” stands out most on the holidays of ${likeliest}.${rivals}`;
  list.value = places[0];
  list.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {string} dataset */
export function connectHolidays(dataset) {
  const group = holidays?.querySelector("optgroup");
  if (!holidays || !group) {
    return;
  }
  const options = [...group.querySelectorAll("option")];
  for (const option of options) {
    option.textContent = placeName(option.value);
  }
  group.append(...options.sort((a, b) => a.text.slice(0, -1).localeCompare(b.text.slice(0, -1), "en")));
  const button = document.querySelector("#suggest");
  button?.addEventListener("click", () => {
    act(button, document.querySelector("#start-error"), () => suggest(dataset, holidays));
  });
}
