// @ts-check
// Adding rows on a dataset's page, and going back and forth in its history.
import { api, leave } from "./api.js";
import { act, find, show } from "./dom.js";
import { acceptUploads } from "./upload.js";

const stated = /** @type {HTMLElement} */ (find("#dataset"));
const notice = /** @type {HTMLElement} */ (find("#appended"));
const revise = /** @type {HTMLInputElement} */ (find("#revise"));

/** @type {{id: string, version: number}} */
const { id, version } = JSON.parse(stated.textContent);

/**
 * What each file has changed, since the page was loaded.
 * @type {string[]}
 */
const changes = [];

/**
 * Asks the reader before it adds rows that do not look like the dataset's.
 * @param {File} file
 * @param {URLSearchParams} options
 * @returns {Promise<{change_in_words: string}>}
 */
async function send(file, options) {
  try {
    return await api("POST", `/datasets/${id}/rows?${options}`, file);
  } catch (caught) {
    const error = /** @type {Error & {code?: string}} */ (caught);
    const reason = error.message.replace(/; [^;]*$/, ""); // What follows is advice for programs.
    if (error.code === "unlike_dataset" && confirm(`In ${file.name}, ${reason}.\n\nAdd it all the same?`)) {
      options.set("confirm", "true");
      return send(file, options);
    }
    if (error.code === "unlike_dataset") {
      error.message = `${reason}. Nothing was added.`;
    } else if (error.code === "revises_past") {
      error.message = `${reason}. If they are corrections, tick the box below and read the file again.`;
    }
    throw error;
  }
}

acceptUploads(
  async (file, options) => {
    show(notice, changes.join(" "));
    options.set("name", file.name.slice(0, 200));
    options.set("revise", String(revise.checked));
    const answer = await send(file, options);
    changes.push(`From ${file.name}: ${answer.change_in_words}`);
  },
  async () => {
    // The whole page has changed, so the news is carried over a reload.
    sessionStorage.setItem("appended", changes.join(" "));
    await leave();
  },
);

const news = sessionStorage.getItem("appended");
sessionStorage.removeItem("appended");
show(notice, news);
if (news) {
  notice.focus();
}

for (const button of /** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll("[data-version]"))) {
  button.onclick = () =>
    act(button, find("#history-error"), async () => {
      if (confirm(button.dataset.question)) {
        await api("POST", `/datasets/${id}/rollback?version=${button.dataset.version}&from=${version}`);
        await leave();
      }
    });
}
