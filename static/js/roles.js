// @ts-check
// The lists in which a form asks what each column is for.

/**
 * @typedef {object} Roles The columns in each.
 * @property {string[]} targets
 * @property {string[]} known
 * @property {string[]} past
 * @property {string[]} static
 * @property {string} [censored]
 */

/** @type {(keyof Roles)[]} */
export const roleKeys = ["targets", "known", "past", "static", "censored"];

/** @returns {HTMLSelectElement[]} */
function lists() {
  return [.../** @type {NodeListOf<HTMLSelectElement>} */ (document.querySelectorAll("[data-column]"))];
}

/** @param {Partial<Roles>} roles */
export function showRoles(roles) {
  for (const list of lists()) {
    list.value = roleKeys.find((role) => [roles[role]].flat().includes(list.dataset.column)) ?? "";
  }
}

/**
 * @param {unknown[]} [taken] Columns that have been given a role in another way.
 * @returns {Roles}
 */
export function chosenRoles(taken = []) {
  /** @param {keyof Roles} role */
  function columnsIn(role) {
    const names = lists().flatMap((list) => (list.value === role ? (list.dataset.column ?? []) : []));
    return names.filter((name) => !taken.includes(name));
  }
  const [censored, another] = columnsIn("censored");
  if (another !== undefined) {
    throw new Error("Choose “Says when it sold out” for one column at most.");
  }
  const [targets, known, past] = [columnsIn("targets"), columnsIn("known"), columnsIn("past")];
  return { targets, known, past, static: columnsIn("static"), censored };
}

/** @param {string[] | undefined} targets */
export function requireTarget(targets) {
  if (!targets?.length) {
    throw new Error("Choose “Forecast it” for at least one column.");
  }
}
