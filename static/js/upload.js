import { api } from "./api.js";
import { act, find, settingsOf } from "./dom.js";

/** Stores a file whose rows are no series in time. */
export function uploadSets(file, options = new URLSearchParams()) {
  for (const [key, value] of [["name", file.name.slice(0, 200)], ["time", "none"], ["series", "none"], ["draft", true]]) if (!options.has(key)) options.set(key, value);
  return api("POST", `/datasets?${options}`, file);
}

/**
 * Brings the page's upload form to life. A file that is refused is kept, so that it can be sent
 * again with reading options, and those that came with it wait behind it.
 * @param {(file: File, options: URLSearchParams) => Promise<void>} send
 * @param {() => Promise<unknown>} finish Comes once all have been sent.
 */
export function acceptUploads(send, finish) {
  const [form, input, drop, status, reading] = ["#upload", "#file", ".drop", "#upload-status", "#reading"].map(find);
  let waiting = [];
  const upload = () =>
    act(drop, find("#upload-error"), async () => {
      while (waiting.length > 0) {
        const [file, ...others] = waiting;
        const options = Object.entries(settingsOf(form)).flatMap(([name, value]) => [value].flat().map((item) => [name, item]));
        status.textContent = `Reading ${file.name}…`;
        try {
          await send(file, new URLSearchParams(options));
        } catch (error) {
          status.textContent = file.name + (others.length ? `, and ${others.length} more not yet read` : "");
          reading.hidden = false;
          reading.open ||= ["question", "clock_change"].includes(error.code);
          throw error;
        }
        waiting = others;
        form.reset(); // The answers for one file say nothing about another.
      }
      status.textContent = "";
      await finish();
    });
  const take = (files) => {
    if (files.length === 0) return;
    const sorted = [...files].sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
    const same = sorted[0].name === waiting[0]?.name;
    waiting = sorted;
    input.value = ""; // so that the same file can be chosen again once it is corrected
    if (!same) form.reset();
    upload();
  };
  input.onchange = () => take(input.files);
  form.onsubmit = (event) => {
    event.preventDefault();
    upload();
  };
  // The whole window takes a drop, or else a near miss would leave the page for the file.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      drop.classList.toggle("over", type === "dragover");
      if (type === "drop") take(event.dataTransfer.files);
    });
  }
}
