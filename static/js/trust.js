// The verdict on a job's page, and a linear model's coefficients.
import { element, find } from "./dom.js";
import { number } from "./format.js";

export function showFindings(findings) {
  find("#findings").replaceChildren(...findings.map(({ tone, text }) => element("li", { className: tone }, text)));
}

export function showVerdict({ findings, basis }) {
  showFindings(findings);
  find("#basis").textContent = basis;
}

export function showCoefficients(coefficients) {
  const low = Math.min(0, ...coefficients.map((c) => c["q0.05"]));
  const high = Math.max(0, ...coefficients.map((c) => c["q0.95"]));
  const row = (c) => {
    const plot = element("span", { className: "interval" }, element("i"));
    for (const [name, value] of Object.entries({ zero: 0, low: c["q0.05"], mean: c.mean, high: c["q0.95"] })) {
      plot.style.setProperty(`--${name}`, `${(100 * (value - low)) / (high - low)}%`);
    }
    const write = (value) => number(value, c.sd / 5);
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, element("code", {}, c.name)),
      element("td", { className: "number" }, write(c.mean)),
      element("td", { className: "number wide-only" }, `${write(c["q0.05"])} to ${write(c["q0.95"])}`),
      element("td", {}, plot),
    );
  };
  find("#coefficients").replaceChildren(...coefficients.map(row));
}
