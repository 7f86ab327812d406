// @ts-check
// Lengths of time: in a form's fields, as the API has them in ISO 8601, and in words.
import { input, select } from "./parts.js";

/** The largest comes first. */
const units = [
  { name: "days", seconds: 86400, form: "P#D" },
  { name: "hours", seconds: 3600, form: "PT#H" },
  { name: "minutes", seconds: 60, form: "PT#M" },
  { name: "seconds", seconds: 1, form: "PT#S" },
];

/**
 * @param {number} count
 * @param {string} plural
 */
function counted(count, plural) {
  return `${count} ${count === 1 ? plural.slice(0, -1) : plural}`;
}

/**
 * @param {string} duration One that the server has accepted.
 * @returns {[number, string]} A whole count of the largest unit that fits.
 */
function split(duration) {
  /** @type {Record<string, number>} */
  const secondsIn = { W: 604800, D: 86400, H: 3600, M: 60, S: 1 };
  let seconds = 0;
  for (const [, count, letter] of duration.toUpperCase().matchAll(/(\d+)([WDHMS])/g)) {
    seconds += Number(count) * secondsIn[letter];
  }
  const unit = units.find((unit) => seconds % unit.seconds === 0) ?? units[0];
  return [seconds / unit.seconds, unit.name];
}

/** @param {string} duration */
export function durationInWords(duration) {
  return counted(...split(duration));
}

/**
 * Rounds down to the largest unit of which there are two.
 * @param {number} seconds
 */
export function ageInWords(seconds) {
  const unit = units.slice(0, -1).find((unit) => seconds >= 2 * unit.seconds);
  return unit ? `${counted(Math.floor(seconds / unit.seconds), unit.name)} old` : "just in";
}

/**
 * Writes a time in the reader's zone.
 * @param {string} time
 */
export function localTime(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/**
 * @param {string} field The selector of a field for a duration.
 * @returns {string | undefined} Nothing if it is empty.
 */
export function readDuration(field) {
  const count = input(`${field} input`).valueAsNumber;
  const unit = units.find(({ name }) => name === select(`${field} select`).value);
  return count ? unit?.form.replace("#", String(count)) : undefined;
}

/**
 * @param {string} field
 * @param {string} [duration]
 */
export function fillDuration(field, duration) {
  const [count, unit] = duration ? split(duration) : ["", "days"];
  input(`${field} input`).value = String(count);
  select(`${field} select`).value = unit;
}
