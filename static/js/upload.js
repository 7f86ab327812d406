import { api } from "./api.js";
import { act, find, settingsOf } from "./dom.js";

/** Stores a file whose rows are no series in time. */
export function uploadSets(file, options = new URLSearchParams()) {
  for (const [key, value] of [["name", file.name.slice(0, 200)], ["time", "none"], ["series", "none"]]) if (!options.has(key)) options.set(key, value);
  return api("POST", `/datasets?${options}`, file);
}

/**
 * Brings the page's upload form to life. A file that is refused is kept, so that it can be sent
 * again with reading options.
 * @param {(file: File, options: URLSearchParams) => Promise<void>} send
 */
export function acceptUploads(send) {
  const [form, input, drop, status, reading] = ["#upload", "#file", ".drop", "#upload-status", "#reading"].map(find);
  let file;
  const upload = () =>
    act(drop, find("#upload-error"), async () => {
      const options = Object.entries(settingsOf(form)).flatMap(([name, value]) => [value].flat().map((item) => [name, item]));
      status.textContent = `Reading ${file.name}…`;
      try {
        await send(file, new URLSearchParams(options));
        status.textContent = "";
      } catch (error) {
        status.textContent = file.name;
        reading.hidden = false;
        reading.open ||= ["question", "clock_change"].includes(error.code);
        throw error;
      }
    });
  const take = (files) => {
    if (files.length === 0) return;
    // The answers for one file say nothing about another.
    const same = files[0].name === file?.name;
    file = files[0];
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
