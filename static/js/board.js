// @ts-check
// The board: a card for each forecast that is kept up to date.
import { api } from "./api.js";
import { element, sentence, show } from "./dom.js";
import { ageInWords } from "./durations.js";
import { moment, number, percent } from "./format.js";
import { input, part, redraw } from "./parts.js";
import { poll } from "./polling.js";
import { sparkline } from "./sparkline.js";

/**
 * @typedef {object} Facts
 * @property {string} job
 * @property {string} job_name
 * @property {string} dataset
 * @property {string} series
 * @property {string} target
 * @property {string[] | null} times
 * @property {boolean} up_to_date
 * @property {number | null} age_seconds
 * @property {string} newest
 * @property {number | null} error_ratio
 * @property {number | null} coverage90
 * @property {string} attention
 * @property {string} [trouble]
 * @property {{name?: string, text: string}[]} alerts
 *
 * @typedef {Facts & import("./sparkline.js").Outline} Entry
 */

const pageLength = 500;
const search = input("#search");
let offset = 0;

/** @param {Entry} entry */
function headOf({ job, job_name: name, series, target, up_to_date: isCurrent, trouble }) {
  const query = target ? `?${new URLSearchParams({ series, target })}` : "";
  const title = element("h2", {}, element("a", { href: `/jobs/${job}${query}` }, series || name));
  const subject = element("p", { className: "caption" }, [series && name, target].filter(Boolean).join(" · "));
  const state = isCurrent || trouble ? "" : element("span", { className: "badge" }, "Updating");
  return element("header", {}, element("div", {}, title, subject), state);
}

/** @param {Entry} entry */
function forecastOf(entry) {
  const { times, mean, low90, high90, target } = entry;
  if (!times?.length) {
    return [element("p", { className: "muted" }, "There is no forecast just now.")];
  }
  const values = [mean, low90, high90].map((list) => list?.[0] ?? 0);
  const [next, low, high] = values.map((value) => number(value, (values[2] - values[1]) / 20 || undefined));
  const range = element("span", { className: "caption" }, ` ${low} to ${high}, for ${moment(times[0])}`);
  return [
    sparkline(entry, `Recent values and forecast of ${target}`),
    element("p", {}, element("strong", {}, next), range),
  ];
}

/** @param {Entry} entry */
function recordOf({ age_seconds: age, newest, error_ratio: error, coverage90 }) {
  const facts = [
    ["Newest reading", age === null ? "–" : moment(newest), age === null ? "" : ageInWords(age)],
    ["Error", error?.toFixed(2) ?? "–", ""],
    ["90% cover", percent(coverage90), ""],
  ];
  const items = facts.map(([name, value, detail]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value, element("small", {}, detail))),
  );
  return element("dl", {}, ...items);
}

/** @param {Entry} entry */
function noticesOf({ alerts, trouble, attention, dataset }) {
  const notices = alerts.map(({ name, text }) =>
    element("p", { className: "notice bad" }, name ? `${name}: ${text}` : text),
  );
  if (trouble && !alerts.some(({ text }) => text === trouble)) {
    const link = element("a", { href: `/datasets/${dataset}#source` }, "See its dataset");
    notices.push(element("p", { className: "notice" }, `${trouble} `, link));
  }
  if (attention) {
    notices.push(element("p", { className: "notice" }, sentence(attention)));
  }
  return notices;
}

/** @param {Entry} entry */
function cardOf(entry) {
  const className = entry.alerts.length > 0 ? "card firing" : "card";
  return element("article", { className }, headOf(entry), ...forecastOf(entry), recordOf(entry), ...noticesOf(entry));
}

/**
 * @param {number} count
 * @param {number} concerns
 * @param {boolean} hasTrouble Whether all the watching is in trouble, so that no all-clear may be given.
 */
function countInWords(count, concerns, hasTrouble) {
  if (count === 0) {
    return search.value ? "No forecast matches." : "No job follows its dataset yet. Start one, and it shows here.";
  }
  const range = count > pageLength ? `${offset + 1} to ${Math.min(offset + pageLength, count)} of ` : "";
  const attention = `${concerns === 0 ? "None" : number(concerns, 1)} ${concerns > 1 ? "need" : "needs"} attention.`;
  const total = `${range}${number(count, 1)} ${count > 1 ? "forecasts" : "forecast"}.`;
  return hasTrouble && concerns === 0 ? total : `${total} ${attention}`;
}

async function load() {
  const query = new URLSearchParams({ search: search.value, offset: String(offset), limit: String(pageLength) });
  const { forecasts, count, concerns, trouble } = await api("GET", `/forecasts?${query}`);
  show(part("#trouble"), trouble);
  redraw(part("#board"), forecasts.map(cardOf));
  const words = countInWords(count, concerns, Boolean(trouble));
  if (part("#count").textContent !== words) {
    part("#count").textContent = words;
  }
  part("#previous").hidden = offset === 0;
  part("#next").hidden = offset + pageLength >= count;
}

const reload = poll(3, load);

/** @param {number} first */
function showFrom(first) {
  offset = first;
  scrollTo(0, 0);
  reload();
}

search.addEventListener("input", () => showFrom(0));
part("#previous").addEventListener("click", () => showFrom(offset - pageLength));
part("#next").addEventListener("click", () => showFrom(offset + pageLength));
