// What each chart on a job's page shows. A function returns nothing while there is nothing to show.
import { padded, seriesColour } from "./chart.js";

const guide = (label, x, value) => ({ label, style: "dash", colour: "muted", values: x.map(() => value) });
const counting = (n, from) => Array.from({ length: n }, (_, i) => from + i);

// Beyond eight, islands share colours.
const islandLabel = (i, settings) => (settings.islands <= 8 ? `Island ${i + 1}` : undefined);

export function fanPicture(fan) {
  return {
    x: fan.x,
    calendar: fan.calendar,
    marks: [
      { label: "90%", style: "band", colour: "series-0", opacity: 0.22, values: fan.high90, low: fan.low90 },
      { label: "50%", style: "band", colour: "series-0", opacity: 0.3, values: fan.high50, low: fan.low50 },
      { label: "Median", style: "line", colour: "series-0", values: fan.median },
      { label: "Observed", style: "dot", colour: "text", values: fan.observed },
    ],
  };
}

export function forecastPicture(fan, threshold) {
  const picture = fanPicture(fan);
  picture.marks.push({ style: "line", colour: "text", opacity: 0.35, values: fan.observed });
  if (threshold !== undefined) picture.marks.push({ ...guide("Threshold", fan.x, threshold), colour: "series-1" });
  return picture;
}

/** @param {import("./history.js").History} history */
export function essPicture(history, settings) {
  const islands = counting(settings.islands, 0).map(() => []);
  const headings = [];
  history.stages.forEach((byIsland, episode) => {
    for (let stage = 0; byIsland.some((stages) => stage < stages.length); stage++) {
      islands.forEach((values, i) => values.push(byIsland[i]?.[stage]?.ess ?? null));
      headings.push(`Episode ${episode}, stage ${stage + 1}`);
    }
  });
  if (headings.length === 0) return;
  const x = counting(headings.length, 1);
  const particles = settings.chains * settings.chain_length;
  return {
    x,
    xLabel: "Stage, counted over all episodes",
    heading: (i) => headings[i],
    yRange: () => [0, particles * 1.05],
    marks: [
      ...islands.map((values, i) => ({ label: islandLabel(i, settings), style: "dot", colour: seriesColour(i), opacity: 0.7, values })),
      guide("Target", x, settings.ess_target * particles),
    ],
  };
}

/** @param {import("./history.js").History} history */
export function temperingPicture(history, settings, episode) {
  const earlierEpisodes = 12;
  if (!history.stages[episode]) return;
  const schedule = (e, island) => [0, ...(history.stages[e]?.[island] ?? []).map((s) => s.temperature)];
  const marks = [
    ...counting(earlierEpisodes, episode - earlierEpisodes).map((e) => ({ style: "line", colour: "faint", values: schedule(e, 0) })),
    ...counting(settings.islands, 0).map((i) => ({ label: islandLabel(i, settings), style: "line", colour: seriesColour(i), values: schedule(episode, i) })),
  ];
  const x = counting(Math.max(...marks.map((m) => m.values.length)), 0);
  for (const mark of marks) mark.values = x.map((stage) => mark.values[stage] ?? null);
  return { x, xLabel: "Stage", heading: (i) => `Episode ${episode}, stage ${i}`, yRange: () => [0, 1.04], marks };
}

/** Takes a chart of curves, as the API gives it. */
export function linesPicture({ x, x_label: xLabel, calendar, curves, floor }) {
  if (curves.length === 0) return;
  const marks = curves.flatMap(({ label, y, low, high, reference, ideal, beneath }, i) => [
    ...(low ? [{ style: "band", colour: seriesColour(i), opacity: 0.2, values: high, low }] : []),
    { label, style: reference || ideal ? "dash" : "line", colour: ideal ? "muted" : seriesColour(i), beneath, values: y },
  ]);
  return { x, xLabel, calendar, marks, yRange: (low, high) => padded(floor != null && high > floor ? Math.max(low, floor) : low, high) };
}

export function leadPicture({ leads, all }, score) {
  if (all.cases === 0) return;
  const x = counting(leads.length, 1);
  const labels = { model: "Model", best_rule: "Best simple rule", prior: "Prior alone" };
  const marks = Object.keys(labels).filter((key) => all[key]).map((key, i) => ({ label: labels[key], style: "line", colour: seriesColour(i), values: leads.map((c) => c[key][score]) }));
  const picture = { x, xLabel: "Time steps ahead", heading: (i) => `${i + 1} ahead`, marks };
  if (score === "crps") return { ...picture, yRange: (_, high) => [0, padded(0, high)[1]] };
  return { ...picture, yRange: (low) => [Math.min(0.7, low - 0.03), 1.01], marks: [...marks, guide("Ideal", x, 0.9)] };
}

export function pitPicture({ pit, naive_pit: naive, all }) {
  if (all.cases === 0) return;
  const x = pit.map((_, i) => 10 * i + 5);
  return {
    x,
    xLabel: "Percentile of the forecast",
    xRange: [0, 100],
    heading: (i) => `${10 * i} to ${10 * i + 10}`,
    yRange: (_, high) => [0, Math.max(0.2, high * 1.05)],
    marks: [
      { label: "Model", style: "bar", colour: "series-0", opacity: 0.6, values: pit },
      { label: "Naive", style: "dot", colour: "series-1", values: naive },
      guide("Ideal", x, 0.1),
    ],
  };
}
