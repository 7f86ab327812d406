// @ts-check
// Reads settings as people type them into forms.

/**
 * @param {string} text
 * @returns {unknown} Its value as JSON, or else the text itself.
 */
function literal(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/**
 * Splits text at the commas that are not within brackets or quotes.
 * @param {string} text
 * @returns {string[]}
 */
function itemsOf(text) {
  const items = text.match(/(\[[^\]]*\]|"[^"]*"|[^,])+/g) ?? [];
  return items.map((item) => item.trim()).filter(Boolean);
}

/**
 * Reads a list, with or without its brackets and quotes. Its items stay text, since a column may be named 007.
 * @param {string} text
 * @returns {unknown[]}
 */
export function listOf(text) {
  const inner = text.trim().replace(/^\[(.*)\]$/, "$1");
  return itemsOf(inner).map((item) => (item.startsWith('"') ? literal(item) : item));
}

/**
 * Reads lines of "key = value, value" as the values to try for each key. For a key that takes a list,
 * such a line is one list, and several lists to try each have brackets.
 * @param {string} text
 * @param {string[]} listKeys
 * @returns {Map<string, unknown[]>}
 */
export function parseGrid(text, listKeys) {
  const grid = new Map();
  for (const line of text.split("\n").filter((line) => line.trim())) {
    const [, key, typed] = line.match(/^\s*(\w+)\s*[=:]\s*(\S.*)$/) ?? [];
    if (!key) {
      throw new Error(`Write “${line}” as key = value.`);
    }
    if (grid.has(key)) {
      throw new Error(`“${key}” is on two lines. Put all its values on one.`);
    }
    const items = itemsOf(typed);
    if (!listKeys.includes(key)) {
      grid.set(key, [...new Set(items)].map(literal));
    } else if (items.length > 1 && !items.some((item) => item.startsWith("["))) {
      grid.set(key, [listOf(typed)]);
    } else {
      const values = items.map((item) => (item === "auto" ? item : listOf(item)));
      grid.set(key, values);
    }
  }
  return grid;
}
