// @ts-check
// Marks the surprising readings on the charts of a forecast.
import { throttled } from "./dom.js";
import { refusalOf } from "./polling.js";

/**
 * @param {{x: number, observed: number}[]} surprises
 * @param {import("./chart.js").Picture} picture
 * @returns {import("./chart.js").Mark[]}
 */
function marksOf(surprises, { x }) {
  const observed = new Map(surprises.map((surprise) => [surprise.x, surprise.observed]));
  const values = x.map((place) => observed.get(place) ?? null);
  if (values.every((value) => value === null)) {
    return [];
  }
  return [{ label: "Surprising", style: "dot", colour: "series-5", beneath: 1.5, values }];
}

/**
 * @param {import("./chart.js").Chart[]} charts
 * @param {(query: Record<string, string>) => Promise<any>} get Asks the API for the job's surprises.
 * @returns {(job: {state: string, newest_dataset_version: number}, series: string, target: string) => void} Shows
 *   those of one series and target. They take a while, so they are asked for once, when the job has caught up.
 */
export function connectSurprises(charts, get) {
  /** @type {Record<string, string>} */
  let query = {};
  let wanted = "";

  /** @param {{x: number, observed: number}[]} surprises */
  function mark(surprises) {
    for (const chart of charts) {
      chart.overlay((picture) => marksOf(surprises, picture));
    }
  }

  const load = throttled(500, async () => {
    const asked = wanted;
    const { surprises = [] } = await get(query).catch((error) => ({ refusal: refusalOf(error) }));
    if (asked === wanted) {
      mark(surprises);
    }
  });

  return ({ state, newest_dataset_version: version }, series, target) => {
    const key = JSON.stringify([state === "succeeded", version, series, target]);
    if (key === wanted) {
      return;
    }
    wanted = key;
    query = { series, target };
    mark([]);
    if (state === "succeeded") {
      load();
    }
  };
}
