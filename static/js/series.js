// @ts-check
// The table of a job's series. The address holds what is shown, and the server sorts, searches and pages.
import { api } from "./api.js";
import { element, sentence, throttled } from "./dom.js";
import { moment, number, percent } from "./format.js";
import { input, part, select } from "./parts.js";
import { sparkline } from "./sparkline.js";
import { follow } from "./stream.js";

/**
 * @typedef {object} Figures
 * @property {string} series
 * @property {string} target
 * @property {number} members
 * @property {string} attention
 * @property {number} concerns_within
 * @property {string} newest
 * @property {number | null} total
 * @property {number} total_low90
 * @property {number} total_high90
 * @property {number | null} error_ratio
 * @property {number | null} bias
 * @property {number | null} coverage90
 * @property {number | null} age
 *
 * @typedef {Figures & import("./sparkline.js").Outline} Row
 * @typedef {{rows: Row[], count: number, concerns: number, concerns_below: number, groups: string[]}} Page
 * @typedef {Record<string, string | number | boolean>} Changes To the query. One that is empty, 0 or false goes.
 */

const pageLength = 25;

const job = JSON.parse(part("#job").textContent ?? "");
const search = input("#search");
const target = select("#target");
const headings = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-sort]"))];

/** @param {string} name */
function asked(name) {
  return new URLSearchParams(location.search).get(name) ?? "";
}

/**
 * Any change goes back to the first page, unless it says otherwise.
 * @param {Changes} changes
 */
function addressWith(changes) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries({ offset: 0, ...changes })) {
    query.delete(name);
    if (value) {
      query.set(name, String(value));
    }
  }
  return `${location.pathname}?${query}`;
}

/**
 * @param {string} text
 * @param {string} within
 */
function groupLink(text, within) {
  const link = element("a", { href: addressWith({ within, search: "" }) }, text);
  link.dataset.stays = "";
  return link;
}

/** @param {Row} row */
function nameCell({ series, target, members }) {
  const link = element("a", { href: `/jobs/${job.id}?${new URLSearchParams({ series, target })}` }, series || target);
  const cell = element("th", { scope: "row" }, link);
  if (members > 0) {
    cell.append(element("small", {}, groupLink(`Open its ${number(members, 1)} series`, series)));
  }
  return cell;
}

/** @param {Row} row */
function totalOf({ total, total_low90: low90, total_high90: high90 }) {
  if (total === null) {
    return ["–"];
  }
  const [mean, low, high] = [total, low90, high90].map((value) => number(value, (high90 - low90) / 20 || undefined));
  return [mean, element("small", {}, `${low} to ${high}`)];
}

/** @param {Row} row */
function ageOf({ age, newest }) {
  if (!age) {
    return [age === 0 ? "Current" : "–"];
  }
  return [`${age} ${part("#series-list").dataset.step}${age > 1 ? "s" : ""}`, element("small", {}, moment(newest))];
}

/**
 * @param {string} label What a narrow screen shows in place of the heading.
 * @param {(string | Node)[]} content
 */
function figureCell(label, ...content) {
  const cell = element("td", { className: "number" }, ...content);
  cell.dataset.label = label;
  return cell;
}

/** @param {string | false} text */
function badgeOf(text) {
  return element("span", { className: "badge" }, sentence(text));
}

/** @param {number} count */
function needInWords(count) {
  return `${count === 0 ? "None" : number(count, 1)} ${count > 1 ? "need" : "needs"} attention`;
}

/** @param {Row} row */
function rowOf(row) {
  const picture = sparkline(row, `Recent values and forecast of ${row.series}`);
  const within = row.concerns_within > 0 && `${needInWords(row.concerns_within)} within it`;
  const concerns = [row.attention, within].filter(Boolean);
  const sign = Math.round(100 * (row.bias ?? 0)) > 0 ? "+" : "";
  return element(
    "tr",
    {},
    nameCell(row),
    element("td", { className: "spark-cell" }, picture),
    figureCell("Total", ...totalOf(row)),
    figureCell("Error", row.error_ratio?.toFixed(2) ?? "–"),
    figureCell("Bias", sign + percent(row.bias)),
    figureCell("Covered", percent(row.coverage90)),
    figureCell("Age", ...ageOf(row)),
    element("td", { className: "concern" }, ...concerns.map(badgeOf)),
  );
}

/** @param {string[]} groups */
function showGroups(groups) {
  const within = asked("within");
  const links = groups.map((name) => groupLink(name, name));
  if (within) {
    const here = element("strong", { ariaCurrent: "page" }, within);
    const trail = [groupLink("All series", ""), ...links].flatMap((link) => [link, element("span", {}, "›")]);
    part("#groups").replaceChildren(...trail, here);
  } else {
    part("#groups").replaceChildren(...(links.length > 0 ? ["Go down from", ...links] : []));
  }
}

/** @param {Page} page */
function showPaging({ rows, count, concerns, concerns_below: below }) {
  const offset = Number(asked("offset"));
  const range = count > rows.length ? `${number(offset + 1, 1)} to ${number(offset + rows.length, 1)} of ` : "";
  const attention = `${needInWords(concerns + below)}${below > 0 ? " here or further down" : ""}.`;
  part("#count").textContent = count === 0 ? "No series matches." : `${range}${number(count, 1)} series. ${attention}`;
  for (const [id, to] of Object.entries({ previous: offset - pageLength, next: offset + pageLength })) {
    const link = /** @type {HTMLAnchorElement} */ (part(`#${id}`));
    link.hidden = to <= -pageLength || to >= count;
    link.href = addressWith({ offset: Math.max(to, 0) });
    link.dataset.stays = "";
  }
}

function showChoices() {
  if (search.value.trim() !== asked("search")) {
    search.value = asked("search");
  }
  target.value = asked("target") || target.options[0].value;
  const sort = asked("sort") || "attention";
  const rises = (sort === "series") !== (asked("reverse") === "true");
  for (const heading of headings) {
    heading.ariaSort = heading.dataset.sort === sort ? (rises ? "ascending" : "descending") : null;
  }
}

/** @param {string} message */
function clear(message) {
  part("tbody").replaceChildren();
  part("#count").textContent = sentence(message);
}

async function load() {
  const shown = location.search;
  const query = new URLSearchParams(shown);
  query.set("target", target.value);
  query.set("limit", String(pageLength));
  part("table").ariaBusy = "true";
  /** @type {Page} */
  const page = await api("GET", `/jobs/${job.id}/series?${query}`);
  if (shown === location.search) {
    part("table").ariaBusy = null;
    part("tbody").replaceChildren(...page.rows.map(rowOf));
    showGroups(page.groups);
    showPaging(page);
  }
}

const reload = throttled(150, load, clear);

function refresh() {
  showChoices();
  reload();
}

/** @param {Changes} changes */
function change(changes) {
  history.replaceState(null, "", addressWith(changes));
  refresh();
}

search.addEventListener("input", () => change({ search: search.value.trim() }));
target.addEventListener("change", () => change({ target: target.value }));
for (const heading of headings) {
  const { sort = "" } = heading.dataset;
  heading.addEventListener("click", () => change({ sort, reverse: heading.ariaSort !== null && !asked("reverse") }));
}
document.addEventListener("click", (event) => {
  const link = event.target;
  if (link instanceof HTMLAnchorElement && "stays" in link.dataset && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    history.pushState(null, "", link.href);
    search.scrollIntoView({ block: "nearest" });
    refresh();
  }
});
addEventListener("popstate", refresh);

/** Each episode would have all the series worked out again, so only a change of state does. */
const refreshState = throttled(1000, async () => {
  const { state } = await api("GET", `/jobs/${job.id}`);
  part("#unfinished").hidden = state === "succeeded";
  reload();
});
/** @param {{type?: string}} event */
function onEvent({ type }) {
  if (type === "state") {
    refreshState();
  }
}
follow(job.id, onEvent, () => {});
refresh();
