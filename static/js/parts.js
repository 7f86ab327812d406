// @ts-check
// Finds the parts of a page that are sure to be there, with their types, and redraws lists.

/** @param {string} selector */
export function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {string} selector */
export function input(selector) {
  return /** @type {HTMLInputElement} */ (document.querySelector(selector));
}

/** @param {string} selector */
export function select(selector) {
  return /** @type {HTMLSelectElement} */ (document.querySelector(selector));
}

/**
 * Replaces only the children that differ, so that the others keep their focus, their selection and a click under way.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function redraw(parent, children) {
  const shown = [...parent.children];
  for (const [i, child] of children.entries()) {
    if (i >= shown.length) {
      parent.append(child);
    } else if (!shown[i].isEqualNode(child)) {
      shown[i].replaceWith(child);
    }
  }
  for (const child of shown.slice(children.length)) {
    child.remove();
  }
}
