// @ts-check
// Zooms and pans a chart by the keyboard.

/** @typedef {[number, number]} Range */

/** How each key scales the width on show, and by what share of that width it moves it. */
const moves = new Map([
  ["+", { scale: 0.5, shift: 0 }],
  ["=", { scale: 0.5, shift: 0 }],
  ["-", { scale: 2, shift: 0 }],
  ["0", { scale: Number.POSITIVE_INFINITY, shift: 0 }],
  ["ArrowLeft", { scale: 1, shift: -0.25 }],
  ["ArrowRight", { scale: 1, shift: 0.25 }],
]);

export const zoomHelp = "Press + and - to zoom, the arrow keys to move, and 0 to see all.";

/**
 * The right edge stays where it is under a zoom, since the newest values lie there.
 * @param {KeyboardEvent} event
 * @param {Range} shown
 * @param {number[]} x The chart's, rising.
 * @returns {Range | undefined} What to show next, if the key is one for that.
 */
export function rangeAfterKey(event, [low, high], x) {
  const move = moves.get(event.key);
  if (!move || event.ctrlKey || event.metaKey || event.altKey || x.length < 3) {
    return undefined;
  }
  const first = x[0];
  const last = x[x.length - 1];
  const narrowest = (2 * (last - first)) / (x.length - 1);
  const width = Math.min(Math.max((high - low) * move.scale, narrowest), last - first);
  const right = Math.min(Math.max(high + move.shift * width, first + width), last);
  return [right - width, right];
}
