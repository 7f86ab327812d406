// @ts-check
// A small picture of a series' recent values and its forecast.

/** @typedef {(number | null)[]} Values */
/** @typedef {{x: number[], observed: Values, median: Values, low90: Values, high90: Values}} Fan */

const width = 200;
const height = 40;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, value);
  }
  return made;
}

/**
 * @param {Fan} fan
 * @param {string} label What it shows, in words.
 */
export function sparkline({ x, observed, median, low90, high90 }, label) {
  const all = [...observed, ...low90, ...high90].filter((value) => value !== null);
  const low = Math.min(...all);
  const range = Math.max(...all) - low || 1;

  /** @param {Values} values */
  function points(values) {
    return values.flatMap((value, i) => {
      const across = (width * (x[i] - x[0])) / (x[x.length - 1] - x[0]);
      return value === null ? [] : `${across.toFixed(1)},${(height * (1 - (value - low) / range)).toFixed(1)}`;
    });
  }

  const picture = shape("svg", {
    class: "spark",
    viewBox: `-1 -1 ${width + 2} ${height + 2}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": label,
  });
  picture.append(
    shape("polygon", { points: [...points(high90), ...points(low90).reverse()].join(" ") }),
    shape("polyline", { class: "median", points: points(median).join(" ") }),
    shape("polyline", { points: points(observed).join(" ") }),
  );
  return picture;
}
