// The forecast on a job's page: its fan, its total, and a threshold's chance.
import { api } from "./api.js";
import { act, element, find, show, throttled } from "./dom.js";
import { addressOf } from "./downloads.js";
import { moment, number, percent } from "./format.js";
import { connectOrder, orderQuestion, showOrder } from "./order.js";
import { forecastPicture } from "./pictures.js";
import { WhatIf, whatIfFile } from "./whatif.js";

/** Never says 0% or 100%: a finite sample cannot know that. */
const chance = (p) => (p < 0.005 ? "under 1%" : p > 0.995 ? "over 99%" : percent(p));

function showTotal({ total, horizons }) {
  const reach = horizons?.at(-1) < find("#lead-time")?.valueAsNumber ? `The forecast reaches only ${horizons.at(-1)} ahead, and the total stops there. ` : "";
  const write = (value) => number(value, (total["q0.95"] - total["q0.05"]) / 50 || undefined);
  find("#total").textContent = total ? write(total["q0.5"]) : "–";
  find("#total-range").textContent = total ? `${reach}This is the median, and the mean is ${write(total.mean)}. 90% likely between ${write(total["q0.05"])} and ${write(total["q0.95"])}.` : "";
}

function showChances({ thresholds, times }) {
  const direction = find("#direction").value;
  const each = thresholds?.[0][direction] ?? [];
  const peak = each.indexOf(Math.max(...each));
  find("#chance").textContent = thresholds ? chance(thresholds[0][`${direction}_any`]) : "–";
  find("#chance-detail").textContent =
    each.length > 1 ? `at one time or more.${each[peak] >= 0.005 ? ` Likeliest at ${moment(times[peak]).replaceAll("-", "\u2011")}: ${chance(each[peak])}.` : ""}` : "";
  const bars = each.map((p, lead) => {
    const bar = element("i", { title: `${moment(times[lead])}: ${chance(p)}` });
    bar.style.setProperty("--share", percent(p));
    return bar;
  });
  find("#chance-by-lead").replaceChildren(...(each.length > 1 ? bars : []));
  const rows = each.map((p, lead) => element("tr", {}, element("th", { scope: "row" }, moment(times[lead])), element("td", { className: "number" }, chance(p))));
  find("#chances tbody").replaceChildren(...rows);
  find("#chances").hidden = each.length < 2;
}

/**
 * @param {string} path The job's, in the API.
 * @param {import("./chart.js").Chart} chart
 * @param {() => {series: string, target: string}} chosen
 * @param {() => boolean} canForecast
 * @returns {() => void} Refreshes the forecast.
 */
export function connectOutlook(path, chart, chosen, canForecast) {
  const form = find("#future form");
  const save = find("#save-forecast");
  const whatIf = form && new WhatIf(find("#future"));
  /** Counts the reader's changes, so that the answer to an earlier question is never shown. */
  let questions = 0;

  const offer = (answer, inputs) => {
    URL.revokeObjectURL(save.href);
    save.ariaDisabled = answer ? null : "true";
    if (!answer) save.removeAttribute("href");
    else if (inputs) Object.assign(save, { href: URL.createObjectURL(whatIfFile(answer, inputs)), download: "what-if.csv" });
    else Object.assign(save, { href: addressOf("forecast.csv"), download: "" });
    find('[data-chart="forecast"] .save').hidden = !answer || Boolean(inputs);
  };

  function clear(message) {
    chart.showEmpty(message);
    showTotal({});
    showOrder({});
    showChances({});
    for (const note of ["#forecast-meaning", "#forecast-warning", "#forecast-state"]) show(find(note), "");
    offer();
  }

  function showRefusal(message) {
    clear(message);
    if (whatIf?.inputs) show(find("#future-error"), `There is no forecast with these values. ${message}`);
  }

  async function forecast() {
    const asked = questions;
    const { series, target } = chosen();
    whatIf?.show(series, await api("GET", `${path}/future?${new URLSearchParams({ series })}`));
    const inputs = whatIf?.inputs;
    const threshold = find("#threshold").valueAsNumber;
    const thresholds = Number.isFinite(threshold) ? [threshold] : [];
    const reply = await api("POST", `${path}/forecast`, { series, target, thresholds, future: inputs, chart: true, partial: true, ...orderQuestion() });
    const [answer] = reply.forecasts;
    if (asked !== questions) return;
    if (!answer) return clear("This series has no observation of this target.");
    chart.show(forecastPicture(answer.chart, thresholds[0]));
    find('[data-chart="forecast"] h2').textContent = `Forecast of ${answer.target}`;
    show(find("#forecast-meaning"), answer.quantity && `“${answer.target}” is forecast as ${answer.quantity}.`);
    if (whatIf) show(find("#future-levers"), (answer.levers ?? []).map((lever) => lever.text).join(" "));
    showTotal(answer);
    showOrder(answer, Boolean(inputs));
    showChances(answer);
    const notes = inputs ? reply.coded_notes.filter((note) => ["future_outside", "level_unseen", "level_unknown"].includes(note.code)).map((note) => note.text) : [];
    if (whatIf?.lapsed) notes.push("The times of your what-if have passed, so this forecast is from the dataset's own inputs.");
    show(find("#forecast-warning"), [reply.up_to_date && answer.warning, ...notes].filter(Boolean).join(" "));
    show(find("#forecast-state"), [inputs && "what if", !reply.up_to_date && "model not up to date"].filter(Boolean).join(", "));
    if (inputs) show(find("#future-error"), "");
    offer(answer, inputs);
  }

  // A refusal is this card's answer. Any other failure is the whole page's.
  const refresh = throttled(300, () => canForecast() && forecast().catch((error) => {
    if (!(error.status >= 400 && error.status < 500)) throw error;
    const cure = find("#future")?.hidden ? "Add rows that give them for each series in this group." : "Enter them below, or add rows that give them.";
    showRefusal(error.code === "future_lacking" ? `The forecast needs future inputs. ${cure}` : error.message);
  }), showRefusal);

  function askAgain() {
    questions++;
    showChances({});
    refresh();
  }

  function startAgain() {
    if (canForecast()) clear("Loading…");
    askAgain();
  }

  find("#threshold").oninput = find("#direction").onchange = askAgain;
  connectOrder(chosen, () => {
    showTotal({});
    showOrder({});
    askAgain();
  });
  for (const chooser of document.querySelectorAll("#series, #target")) chooser.addEventListener("change", startAgain);
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    act(form.querySelector("button"), find("#future-error"), () => {
      whatIf.take();
      startAgain();
      find(".outlook").scrollIntoView({ block: "nearest" });
    });
  });
  form?.addEventListener("reset", () => {
    whatIf.drop();
    show(find("#future-error"), "");
    startAgain();
  });
  return refresh;
}
