// Starts a preset's job or experiment.
import { start } from "./api.js";
import { act, find } from "./dom.js";

for (const button of document.querySelectorAll(".gallery button")) {
  const { preset, title: name, dataset, experiment } = button.dataset;
  const [path, request] = experiment ? ["/experiments", JSON.parse(experiment)] : ["/jobs", { preset, name, dataset: dataset || undefined }];
  button.onclick = () => act(button, button.closest(".gallery").previousElementSibling, () => start(path, request));
}
