// @ts-check
// Closes a chart's list of downloads once it has served, on Escape, and on a click elsewhere.

/** @returns {HTMLDetailsElement | null} */
function openMenu() {
  return document.querySelector(".save[open]");
}

addEventListener("click", ({ target }) => {
  const menu = openMenu();
  if (menu && !menu.querySelector("summary")?.contains(/** @type {Node} */ (target))) {
    menu.open = false;
  }
});

addEventListener("keydown", ({ key }) => {
  const menu = openMenu();
  if (menu && key === "Escape") {
    menu.open = false;
    menu.querySelector("summary")?.focus();
  }
});
