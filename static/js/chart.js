import { element, sentence } from "./dom.js";
import { clockTime, number } from "./format.js";
import { rangeAfterKey, zoomHelp } from "./zoom.js";

/**
 * @typedef {object} Mark One series of a chart.
 * @property {string} [label] Its name in the key and the tooltip.
 * @property {"line" | "dot" | "dash" | "band" | "bar"} style A band runs from values down to low.
 * @property {string} colour A CSS variable's name.
 * @property {number} [opacity]
 * @property {number} [beneath] How many later lines run along it. It is drawn wider, to show on both sides of them.
 * @property {(number | null)[]} values
 * @property {(number | null)[]} [low]
 *
 * @typedef {object} Picture
 * @property {number[]} x
 * @property {Mark[]} marks
 * @property {string} [xLabel]
 * @property {boolean} [calendar] Whether x is clock time in Unix seconds.
 * @property {(low: number, high: number) => number[]} [yRange]
 * @property {number[]} [xRange]
 * @property {(i: number) => string} [heading] The tooltip's first line.
 */

export const seriesColour = (i) => `series-${i % 8}`;

function resolve(colour, opacity = 1) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${colour}`).trim();
  return hex + Math.round(255 * opacity).toString(16).padStart(2, "0");
}

const font = "12px Inter, system-ui, sans-serif";

// For each tick spacing in seconds: the label, and what is added when the year or the day turns.
const timeLabels = [
  [86400 * 365, "{YYYY}", null, null, null, null, null, null, 1],
  [86400 * 28, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [86400, "{D} {MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [60, "{HH}:{mm}", "\n{D} {MMM} {YYYY}", null, "\n{D} {MMM}", null, null, null, 1],
  [0.001, "{HH}:{mm}:{ss}", "\n{D} {MMM} {YYYY}", null, "\n{D} {MMM}", null, null, null, 1],
];

/** A uPlot chart that follows its box's size and the theme. */
export class Chart {
  #box;
  #plot;
  #picture;
  #given;
  #overlay = () => [];
  #form = "";
  /** A chart that is not on show waits to be drawn until it is. */
  #isStale = false;
  /** The range of x that the reader has zoomed to. It outlasts new data. */
  #zoom;
  #tip = element("div", { className: "chart-tip", hidden: true });

  constructor(box) {
    this.#box = box;
    box.tabIndex = 0;
    box.ariaDescription = zoomHelp;
    new ResizeObserver(() => this.#fit()).observe(box);
    addEventListener("themechange", () => {
      this.#form = "";
      if (this.#given) this.show(this.#given);
    });
    box.addEventListener("keydown", (event) => this.#zoomByKey(event));
    box.addEventListener("dblclick", () => (this.#zoom = undefined), { capture: true });
    this.showEmpty("Loading…");
  }

  /** Says why there is nothing to draw. */
  showEmpty(message) {
    this.#plot?.destroy();
    this.#plot = this.#given = undefined;
    this.#box.replaceChildren(element("p", { className: "chart-empty" }, sentence(message)));
  }

  /** @param {(picture: Picture) => Mark[]} marksOf Further marks, for the picture on show and all later ones. */
  overlay(marksOf) {
    this.#overlay = marksOf;
    if (this.#given) this.show(this.#given);
  }

  /** @param {Picture} given */
  show(given) {
    this.#given = given;
    this.#isStale = this.#box.clientWidth === 0;
    if (this.#isStale) return;
    const picture = { ...given, marks: [...given.marks, ...this.#overlay(given)] };
    const form = JSON.stringify([picture.calendar, picture.marks.map((m) => [m.label, m.style, m.colour, m.beneath])]);
    this.#picture = picture;
    if (this.#zoom && !picture.x.some((x) => x >= this.#zoom[0] && x <= this.#zoom[1])) this.#zoom = undefined;
    if (this.#plot && form === this.#form) this.#plot.setData(this.#data());
    else this.#build();
    this.#form = form;
  }

  #fit() {
    if (this.#box.clientWidth === 0) return;
    if (this.#isStale && this.#given) this.show(this.#given);
    this.#plot?.setSize(this.#size());
  }

  #zoomByKey(event) {
    if (!this.#plot || this.#picture.xRange) return;
    const { x } = this.#picture;
    const range = rangeAfterKey(event, [this.#plot.scales.x.min, this.#plot.scales.x.max], x);
    if (!range) return;
    event.preventDefault();
    this.#zoom = range[1] - range[0] < x.at(-1) - x[0] ? range : undefined;
    this.#plot.setScale("x", { min: range[0], max: range[1] });
  }

  #size() {
    return { width: this.#box.clientWidth, height: this.#box.clientHeight - this.#box.firstChild.offsetHeight - 4 };
  }

  #data() {
    return [this.#picture.x, ...this.#picture.marks.flatMap((m) => (m.low ? [m.values, m.low] : [m.values]))];
  }

  #build() {
    const { marks, calendar, xLabel } = this.#picture;
    const series = [{}];
    const bands = [];
    for (const mark of marks) {
      if (mark.style === "band") bands.push({ series: [series.length, series.length + 1], fill: resolve(mark.colour, mark.opacity) });
      series.push(...seriesOf(mark));
    }
    const axis = { stroke: resolve("muted"), font, labelFont: font, ticks: { show: false }, gap: 6 };
    const ticks = (_, values, _axis, _space, step) => values.map((v) => number(v, step / 10));
    const wholeSteps = Array.from({ length: 39 }, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3));
    this.#plot?.destroy();
    this.#box.replaceChildren(keyOf(marks));
    const options = {
      ...this.#size(),
      series,
      bands,
      legend: { show: false },
      padding: [8, 24, 0, 0],
      cursor: { y: false, points: { show: false } },
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
      scales: {
        x: { time: Boolean(calendar), range: (_, low, high) => this.#picture.xRange ?? this.#zoom ?? (low === high ? [low - 1, high + 1] : [low, high]) },
        y: { range: (_, low, high) => (this.#picture.yRange ?? padded)(low ?? 0, high ?? 1) },
      },
      axes: [
        calendar
          ? { ...axis, grid: { show: false }, size: 42, space: (_, _axis, low, high, width) => this.#tickSpace(width / (high - low)), values: timeLabels }
          : { ...axis, grid: { show: false }, size: 24, space: 60, label: xLabel, labelSize: 18, values: ticks, incrs: xLabel && wholeSteps },
        { ...axis, grid: { stroke: resolve("grid"), width: 1 }, space: 34, values: ticks, size: (_, values) => 16 + 7 * Math.max(3, ...(values ?? []).map((v) => v.length)) },
      ],
      hooks: { setCursor: [(plot) => this.#showTip(plot)], setSelect: [(plot) => this.#keepZoom(plot)] },
    };
    if (!options.axes[0].incrs) delete options.axes[0].incrs;
    this.#plot = new uPlot(options, this.#data(), this.#box);
    this.#plot.over.append(this.#tip);
  }

  /** The least room between ticks of time, so that daily values get no hours. */
  #tickSpace(pixelsPerSecond) {
    const [first, second = first] = this.#picture.x;
    return Math.max(70, 0.85 * (second - first) * pixelsPerSecond);
  }

  #keepZoom(plot) {
    const { left, width } = plot.select;
    if (width > 0) this.#zoom = [left, left + width].map((position) => plot.posToVal(position, "x"));
  }

  #showTip({ cursor: { idx: i, left }, over, scales }) {
    const { x, marks, calendar, xLabel = "Step", heading } = this.#picture;
    this.#tip.hidden = i == null || x[i] === undefined;
    if (this.#tip.hidden) return;
    const write = (value) => number(value, (scales.y.max - scales.y.min) / 1000);
    const lines = marks
      .filter((m) => m.label && m.colour !== "muted" && m.values[i] != null)
      .map((m) => `${m.label}: ${m.low ? `${write(m.low[i])} to ` : ""}${write(m.values[i])}`);
    this.#tip.textContent = [heading?.(i) ?? (calendar ? clockTime(x[i]) : `${xLabel} ${x[i]}`), ...lines].join("\n");
    const fits = left + this.#tip.offsetWidth + 12 < over.clientWidth;
    this.#tip.style.left = `${fits ? left + 12 : Math.max(0, left - this.#tip.offsetWidth - 12)}px`;
  }
}

/** A range with a little room on both sides. */
export function padded(low, high) {
  const room = (high - low) * 0.06 || Math.abs(high) * 0.05 || 1;
  return [low - room, high + room];
}

// A value between two gaps draws no line, so it gets a dot.
const loneValues = (plot, s) => plot.data[s].flatMap((v, i, all) => (v != null && all[i - 1] == null && all[i + 1] == null ? [i] : []));

/** @param {Mark} mark */
function seriesOf({ style, colour, opacity, beneath = 0 }) {
  const stroke = resolve(colour, opacity);
  const points = { show: true, size: 4.5 + 3 * beneath, width: 0, fill: stroke };
  switch (style) {
    case "band":
      return [0, 1].map(() => ({ stroke: "transparent", points: { ...points, filter: loneValues } }));
    case "dot":
      return [{ stroke, paths: () => null, points }];
    case "bar":
      return [{ stroke, fill: stroke, width: 0, paths: uPlot.paths.bars({ size: [0.9, Infinity] }), points: { show: false } }];
    case "dash":
      return [{ stroke, width: 1.3, dash: [5, 4], points: { show: false } }];
    default:
      return [{ stroke, width: 1.7 + 3 * beneath, points: { ...points, filter: loneValues } }];
  }
}

function keyOf(marks) {
  const entries = marks.filter((m) => m.label).map((mark) => {
    const sign = element("i", { className: mark.style });
    sign.style.color = resolve(mark.colour, mark.opacity);
    return element("span", {}, sign, mark.label);
  });
  return element("div", { className: "chart-key" }, ...entries);
}
