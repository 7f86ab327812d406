// @ts-check
// What the model on the Inference page simulates from its priors, against the first data set that has a value.
import { api } from "./api.js";
import { Chart, padded } from "./chart.js";
import { element, show, throttled } from "./dom.js";
import { part } from "./parts.js";
import { fanPicture } from "./pictures.js";
import { refusalOf } from "./polling.js";

/** @typedef {(number | null)[]} Values */
/** @typedef {{name: string, x_label: string, x: number[], observed: Values, low50: Values, high50: Values}} Bands */

const mostCharts = 4;
const typingPause = 700;

/**
 * The axis keeps near the data and the inner band, since a heavy-tailed prior would flatten both.
 * @param {Bands} bands
 * @param {boolean} hasData Without the user's own, the observed values are only another simulation.
 * @returns {import("./chart.js").Picture}
 */
function bandsPicture(bands, hasData) {
  const central = [...bands.observed, ...bands.low50, ...bands.high50].filter((value) => value !== null);
  const low = Math.min(...central);
  const high = Math.max(...central);
  const room = 2 * (high - low) || 1;
  const picture = /** @type {import("./chart.js").Picture} */ (fanPicture(bands));
  return {
    ...picture,
    marks: picture.marks.filter((mark) => hasData || mark.style !== "dot"),
    xLabel: bands.x_label,
    yRange: (least, most) => padded(Math.max(least, low - room), Math.min(most, high + room)),
  };
}

/** @param {HTMLElement} box */
function addPanel(box) {
  const title = element("h3");
  const area = element("div", { className: "chart", role: "img", ariaLabel: "Simulations from the priors" });
  const panel = element("div", {}, title, area);
  box.append(panel);
  return { panel, title, chart: new Chart(area) };
}

/**
 * @param {HTMLFormElement} form
 * @param {() => object} request Gives the settings of the job that the form would start.
 */
export function connectPriorCheck(form, request) {
  /** @type {ReturnType<typeof addPanel>[]} */
  const panels = [];

  const check = throttled(300, async () => {
    /** @type {Bands[]} */
    let all = [];
    let refusal = "";
    const settings = request();
    try {
      all = (await api("POST", "/jobs/prior-check", settings)).slice(0, mostCharts);
    } catch (error) {
      refusal = refusalOf(error);
    }
    show(part("#prior-refusal"), refusal);
    part("#prior-caption").hidden = all.length === 0;
    for (const { panel } of panels.splice(all.length)) {
      panel.remove();
    }
    for (const [i, bands] of all.entries()) {
      panels[i] ??= addPanel(part("#prior-check"));
      panels[i].title.textContent = bands.name;
      panels[i].chart.show(bandsPicture(bands, "dataset" in settings));
    }
  });

  let typing = 0;
  form.addEventListener("change", check);
  part("#formula").addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(check, typingPause);
  });
  check();
}
