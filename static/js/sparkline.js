// @ts-check
// A small picture of a series' recent values and its forecast.

/** @typedef {(number | null)[] | null} Values */
/** @typedef {{recent: Values, mean: Values, low90: Values, high90: Values}} Outline */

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
 * @param {Outline} outline
 * @param {string} label What it shows, in words.
 */
export function sparkline({ recent, mean, low90, high90 }, label) {
  const all = [recent, mean, low90, high90].flat().filter((value) => value !== null);
  const low = Math.min(...all);
  const range = Math.max(...all) - low || 1;
  const origin = recent?.length ?? 0;
  const lastStep = origin + (mean?.length ?? 0) - 1 || 1;

  /**
   * @param {Values} values
   * @param {number} from The step of the first.
   */
  function points(values, from) {
    return (values ?? []).flatMap((value, i) => {
      const across = (width * (from + i)) / lastStep;
      return value === null ? [] : `${across.toFixed(1)},${(height * (1 - (value - low) / range)).toFixed(1)}`;
    });
  }

  const observed = points(recent, 0);
  const newest = observed.slice(-1);
  const picture = shape("svg", {
    class: "spark",
    viewBox: `-1 -1 ${width + 2} ${height + 2}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": label,
  });
  picture.append(
    shape("polygon", { points: [...newest, ...points(high90, origin), ...points(low90, origin).reverse()].join(" ") }),
    shape("polyline", { class: "mean", points: [...newest, ...points(mean, origin)].join(" ") }),
    shape("polyline", { points: observed.join(" ") }),
  );
  return picture;
}
