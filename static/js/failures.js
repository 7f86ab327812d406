// @ts-check
// Shows what has gone wrong on a page, so that nothing fails in silence. Every page loads this.

/** @type {Map<unknown, string>} */
const failures = new Map();

/**
 * Words an error for the reader. A plain Error is meant for the reader already. Any other is a fault in a
 * script, and goes to the console too.
 * @param {unknown} error
 * @returns {string}
 */
export function explain(error) {
  if (error instanceof Error && error.name === "Error") {
    return error.message;
  }
  console.error(error);
  return `This page has a fault (${error}). Reload it, and report the fault if it stays.`;
}

/**
 * Shows a message at the foot of the window, in place of the last one from the same source.
 * @param {unknown} source
 * @param {string} [message] Without one, the source has recovered.
 */
export function showFailure(source, message) {
  if (message) {
    failures.set(source, message);
  } else {
    failures.delete(source);
  }
  const alert = /** @type {HTMLElement} */ (document.getElementById("page-failure"));
  const text = [...new Set(failures.values())].join("\n");
  if (alert.textContent !== text) {
    alert.textContent = text;
    alert.hidden = text === "";
  }
}

/** @param {HTMLImageElement} image */
function showBrokenImage(image) {
  showFailure(image, `A figure could not be loaded: ${image.alt}. Reload the page to try again.`);
}

/** @param {Event} event */
function onError(event) {
  if (event.target instanceof HTMLImageElement) {
    showBrokenImage(event.target);
  } else if (event.target instanceof HTMLScriptElement) {
    showFailure(event.target, "A part of this page could not be loaded. Reload it to try again.");
  } else if (event instanceof ErrorEvent && event.error) {
    showFailure(window, explain(event.error));
  }
}

// The events of images and scripts do not bubble, so they are caught on their way down.
addEventListener("error", onError, { capture: true });
document.addEventListener("load", (event) => showFailure(event.target), { capture: true });
addEventListener("unhandledrejection", (event) => showFailure(window, explain(event.reason)));

for (const image of document.images) {
  if (image.alt && image.src && image.complete && image.naturalWidth === 0) {
    showBrokenImage(image);
  }
}
