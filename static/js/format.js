/** Rounds to a few digits, but keeps enough of them to show a change the size of resolution. */
export function number(value, resolution = Math.abs(value) / 100) {
  if (value == null) return "–";
  const decimals = resolution > 0 ? Math.ceil(-Math.log10(resolution) - 1e-9) : 0;
  if (Math.abs(value) < resolution / 1e6) return "0"; // It is a rounding error.
  if (value !== 0 && (Math.abs(value) < 1e-5 || Math.abs(value) >= 1e15)) {
    const digits = resolution > 0 ? Math.floor(Math.log10(Math.abs(value))) + decimals : 2;
    return Number(value.toExponential(Math.min(Math.max(digits, 1), 12))).toExponential();
  }
  return value.toLocaleString("en", { maximumFractionDigits: Math.min(Math.max(decimals, 0), 12), useGrouping: Math.abs(value) >= 1e4, signDisplay: "negative" });
}

export const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);

export function duration(seconds) {
  if (seconds < 55) return `${Math.max(5, 5 * Math.round(seconds / 5))} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return `${(seconds / 3600).toFixed(1)} h`;
}

/** Writes a clock time that is given in Unix seconds, as if it were UTC. */
export const clockTime = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ").replace(/( 00:00)?:00$/, "");

/** Shortens a time as the API writes it. */
export const moment = (label) => label.replace(/T00:00:00.*/, "").replace(/T(\d\d:\d\d):00/, "T$1").replace("T", " ");
