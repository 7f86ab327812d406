// @ts-check
// The lead time of a forecast's total, and the quantity that covers it.
import { pointLink } from "./downloads.js";
import { moment, number } from "./format.js";
import { part } from "./parts.js";
import { recall, remember } from "./visit.js";

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement | null} */ (document.getElementById(id));
}

const box = /** @type {HTMLDetailsElement} */ (document.querySelector("#order"));
const fields = [field("lead-time"), field("service"), field("stock")];
const [leadTime, service, stock] = fields;

/** @returns {number | undefined} The quantile's level, if an order is asked for with a chance that can be given. */
function level() {
  if (!box.open || !service?.value || !service.checkValidity()) {
    return undefined;
  }
  return Math.round(10 * service.valueAsNumber) / 1000;
}

/** @returns {number | undefined} The lead time, held within the horizon. */
export function leadSteps() {
  return Math.min(Math.max(Math.round(leadTime?.valueAsNumber ?? 0), 0), Number(leadTime?.max)) || undefined;
}

function pointFiles() {
  for (const link of document.querySelectorAll("#order-files a")) {
    pointLink(link, { lead_time: leadSteps() ?? 0, quantile: level() ?? 0 });
  }
}

/** @returns {{lead_time?: number, quantiles: number[]}} What the fields add to a request for a forecast. */
export function orderQuestion() {
  const wanted = level();
  return { lead_time: leadSteps(), quantiles: wanted ? [wanted] : [] };
}

/**
 * @param {{total?: Record<string, number>, total_to?: string}} answer An empty one clears the quantity.
 * @param {boolean} [isWhatIf] The files have no what-if, so they are not offered beside one.
 */
export function showOrder({ total, total_to: until = "" }, isWhatIf = false) {
  const figure = /** @type {HTMLElement} */ (document.querySelector("#quantity"));
  const detail = /** @type {HTMLElement} */ (document.querySelector("#quantity-detail"));
  pointFiles();
  part("#order-files").hidden = isWhatIf;
  part("#order-what-if").hidden = !isWhatIf;
  const needed = total?.[`q${level()}`];
  if (needed === undefined) {
    figure.textContent = "–";
    detail.textContent = box.open && !level() ? "Give a chance from 50 to 99.9." : "";
    return;
  }
  const quantity = Math.max(0, Math.ceil(needed - (stock?.valueAsNumber || 0)));
  figure.textContent = number(quantity, 1);
  const enough = number(Math.ceil(needed), 1);
  detail.textContent = `${enough} in all is enough up to ${moment(until)}, with a chance of ${service?.value}%.`;
}

/**
 * Each series and target has a stock of its own.
 * @param {() => {series: string, target: string}} chosen
 */
function keepStocks(chosen) {
  const key = () => `stock ${JSON.stringify([chosen().series, chosen().target])}`;
  function restore() {
    if (stock) {
      stock.value = recall(key()) ?? "";
    }
  }
  stock?.addEventListener("input", () => remember(key(), stock.value));
  for (const chooser of document.querySelectorAll("#series, #target")) {
    chooser.addEventListener("change", restore);
  }
  restore();
  box.open ||= Boolean(stock?.value);
}

/**
 * @param {() => {series: string, target: string}} chosen
 * @param {() => void} onChange
 */
export function connectOrder(chosen, onChange) {
  keepStocks(chosen);
  box.addEventListener("toggle", onChange);
  leadTime?.addEventListener("change", () => {
    leadTime.value = String(leadSteps() ?? leadTime.defaultValue);
  });
  for (const input of fields) {
    input?.addEventListener("input", onChange);
  }
}
