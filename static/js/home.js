import { api } from "./api.js";
import { act, find } from "./dom.js";
import "./lists.js";
import { acceptUploads } from "./upload.js";

acceptUploads(async (file, options) => {
  options.set("name", file.name.slice(0, 200));
  options.set("draft", true);
  location.assign(`/datasets/${(await api("POST", `/datasets?${options}`, file)).id}`);
});

for (const button of document.querySelectorAll("[data-preset]")) {
  button.onclick = () =>
    act(button, find("#preset-error"), async () => {
      const { preset, title: name } = button.dataset;
      location.assign(`/jobs/${(await api("POST", "/jobs", { preset, name })).id}`);
    });
}
