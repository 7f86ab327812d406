// The forecast on a job's page: its fan, its total, a threshold's chance, and what-if inputs.
import { api, apiPrefix } from "./api.js";
import { act, element, find, show, throttled } from "./dom.js";
import { moment, number, percent } from "./format.js";
import { forecastPicture } from "./pictures.js";

/** Never says 0% or 100%: a finite sample cannot know that. */
const chance = (p) => (p < 0.005 ? "under 1%" : p > 0.995 ? "over 99%" : percent(p));

function showTotal({ total }) {
  const write = (value) => number(value, (total["q0.95"] - total["q0.05"]) / 50 || undefined);
  find("#total").textContent = write(total["q0.5"]);
  find("#total-range").textContent = `90% likely between ${write(total["q0.05"])} and ${write(total["q0.95"])}`;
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
}

function showFuture({ times, known }) {
  const names = Object.keys(known);
  const cell = (name, lead) => {
    const input = element("input", { type: "number", step: "any", defaultValue: known[name][lead] ?? "", ariaLabel: `${name} at ${moment(times[lead])}` });
    input.dataset.known = name;
    return element("td", {}, input);
  };
  find("#future table").replaceChildren(
    element("thead", {}, element("tr", {}, ...["Time", ...names].map((name) => element("th", {}, name)))),
    element("tbody", {}, ...times.map((time, lead) => element("tr", {}, element("th", { scope: "row" }, moment(time)), ...names.map((name) => cell(name, lead))))),
  );
  find("#future").open ||= Object.values(known).flat().includes(null);
}

function typedFuture() {
  const future = new Map();
  for (const { dataset, value, valueAsNumber } of document.querySelectorAll("[data-known]")) {
    const values = future.get(dataset.known) ?? [];
    if (value === "" && values.length === 0) throw new Error(`Give the first value of “${dataset.known}”.`);
    future.set(dataset.known, [...values, value === "" ? values.at(-1) : valueAsNumber]);
  }
  return Object.fromEntries(future);
}

/** A what-if exists only on this page, so its file is made here. It holds numbers and times only. */
function whatIfFile({ times, mean, quantiles }) {
  const levels = Object.keys(quantiles).sort((a, b) => a.slice(1) - b.slice(1));
  const rows = times.map((time, i) => [i + 1, time, mean[i], ...levels.map((level) => quantiles[level][i])]);
  return URL.createObjectURL(new Blob([[["horizon", "time", "mean", ...levels], ...rows].map((row) => `${row}\n`).join("")], { type: "text/csv" }));
}

/**
 * @param {string} path The job's, in the API.
 * @param {import("./chart.js").Chart} chart
 * @param {() => {series: string, target: string}} chosen
 * @returns {() => void} Refreshes the forecast.
 */
export function connectOutlook(path, chart, chosen) {
  const form = find("#future form");
  const save = find("#save-forecast");
  let whatIf;
  let futureShown;

  const offer = (answer) => {
    URL.revokeObjectURL(save.href);
    save.ariaDisabled = answer ? null : "true";
    if (!answer) save.removeAttribute("href");
    else if (whatIf) Object.assign(save, { href: whatIfFile(answer), download: "what-if.csv" });
    else Object.assign(save, { href: `${apiPrefix}${path}/files/forecast.csv?partial=true`, download: "" });
    find('[data-chart="forecast"] .save').hidden = !answer || Boolean(whatIf);
  };

  const refresh = throttled(300, async () => {
    const { series, target } = chosen();
    if (form) {
      const future = await api("GET", `${path}/future?${new URLSearchParams({ series })}`);
      if (futureShown !== (futureShown = JSON.stringify([series, future]))) {
        whatIf = undefined;
        showFuture(future);
      }
    }
    const threshold = find("#threshold").valueAsNumber;
    const thresholds = Number.isFinite(threshold) ? [threshold] : [];
    try {
      const reply = await api("POST", `${path}/forecast`, { series, target, thresholds, future: whatIf, chart: true, partial: true });
      const [answer] = reply.forecasts;
      if (!answer) throw new Error("This series has no observation of this target.");
      chart.show(forecastPicture(answer.chart, thresholds[0]));
      find('[data-chart="forecast"] h2').textContent = `Forecast of ${answer.target}`;
      showTotal(answer);
      showChances(answer);
      show(find("#forecast-warning"), [reply.up_to_date && answer.warning, ...(whatIf ? reply.notes.filter((note) => note.startsWith("Future values")) : [])].filter(Boolean).join(" "));
      show(find("#forecast-state"), [whatIf && "what if", !reply.up_to_date && "model not up to date"].filter(Boolean).join(", "));
      offer(answer);
    } catch (error) {
      chart.showEmpty(/are lacking/.test(error.message) ? "The forecast needs future inputs. Enter them below, or add rows that give them." : error.message);
      find("#total").textContent = "–";
      find("#total-range").textContent = "";
      showChances({});
      offer();
    }
  });

  find("#threshold").oninput = find("#direction").onchange = refresh;
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    act(form.querySelector("button"), find("#future-error"), async () => {
      whatIf = typedFuture();
      await refresh();
      find(".outlook").scrollIntoView({ block: "nearest" });
    });
  });
  form?.addEventListener("reset", () => {
    whatIf = undefined;
    refresh();
  });
  return refresh;
}
