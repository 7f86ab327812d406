// @ts-check
// Keeps what was typed and chosen on a page over a reload and Back. A new visit to the page starts afresh.

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

/** @type {string} */
const visit = history.state?.visit ?? String(Date.now());

function markHistory() {
  history.replaceState({ visit }, "");
}
markHistory();
addEventListener("hashchange", markHistory);

/**
 * @param {string} key
 * @param {unknown} value Anything that JSON can hold, or null to forget the key.
 */
export function remember(key, value) {
  sessionStorage.setItem(`${visit} ${key}`, JSON.stringify(value));
}

/**
 * @param {string} key
 * @returns {any} What was remembered, or null.
 */
export function recall(key) {
  return JSON.parse(sessionStorage.getItem(`${visit} ${key}`) ?? "null");
}

/** @param {Field} field */
function keyOf(field) {
  return `field ${field.id} ${field.name} ${field.dataset.column ?? ""}`;
}

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement}
 */
function isCheckbox(field) {
  return field.type === "checkbox";
}

/** @param {Field} field */
export function rememberField(field) {
  remember(keyOf(field), isCheckbox(field) ? field.checked : field.value);
}

/** @param {Field} field */
function restoreField(field) {
  const value = recall(keyOf(field));
  if (value === null) {
    return;
  }
  if (isCheckbox(field)) {
    field.checked = value;
  } else if (!(field instanceof HTMLSelectElement) || [...field.options].some((option) => option.value === value)) {
    field.value = value;
  }
  field.closest("details")?.setAttribute("open", "");
}

/**
 * Puts back what the reader had changed in some fields, and remembers further changes.
 * @param {string} selector
 */
export function keepFields(selector) {
  const fields = /** @type {NodeListOf<Field>} */ (document.querySelectorAll(selector));
  for (const field of fields) {
    // The browser's own restoring comes after the scripts have read the fields, and tells them nothing.
    field.autocomplete = "off";
    restoreField(field);
    field.addEventListener("input", () => rememberField(field));
    field.addEventListener("change", () => rememberField(field));
  }
}
