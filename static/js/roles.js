// @ts-check
// The lists in which a form asks what each column is for.

/** @typedef {Record<string, string[] | undefined>} Roles Columns, under targets, known and past. */

export const roleKeys = ["targets", "known", "past"];

/** @returns {HTMLSelectElement[]} */
function lists() {
  return [.../** @type {NodeListOf<HTMLSelectElement>} */ (document.querySelectorAll("[data-column]"))];
}

/** @param {Roles} roles */
export function showRoles(roles) {
  for (const list of lists()) {
    list.value = roleKeys.find((role) => roles[role]?.includes(list.dataset.column ?? "")) ?? "";
  }
}

/**
 * @param {unknown[]} [taken] Columns that have been given a role in another way.
 * @returns {Roles}
 */
export function chosenRoles(taken = []) {
  /** @type {Roles} */
  const roles = { targets: [], known: [], past: [] };
  for (const { value: role, dataset } of lists()) {
    if (dataset.column !== undefined && !taken.includes(dataset.column)) {
      roles[role]?.push(dataset.column);
    }
  }
  return roles;
}

/** @param {string[] | undefined} targets */
export function requireTarget(targets) {
  if (!targets?.length) {
    throw new Error("Choose “Forecast it” for at least one column.");
  }
}
