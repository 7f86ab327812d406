// @ts-check
// The views of a job's page. Each has an address, and all stay up to date, so going between them loses nothing.

const links = [.../** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll(".views a"))];

/** Shows the view that the address names, or else the first. */
function showView() {
  const wanted = new URLSearchParams(location.search).get("view");
  const current = links.find((link) => link.dataset.name === wanted) ?? links[0];
  for (const link of links) {
    const address = new URL(location.href);
    address.searchParams.set("view", link.dataset.name ?? "");
    link.href = address.href;
    link.ariaCurrent = link === current ? "page" : null;
  }
  for (const section of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-views]"))) {
    section.hidden = !section.matches(`[data-views~="${current.dataset.name}"]`);
  }
}

export function connectViews() {
  for (const link of links) {
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) {
        return;
      }
      event.preventDefault();
      if (!link.ariaCurrent) {
        history.pushState(history.state, "", link.href);
        showView();
      }
    });
  }
  addEventListener("popstate", showView);
  showView();
}
