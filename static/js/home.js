import { api } from "./api.js";
import { act, find } from "./dom.js";
import "./lists.js";
import { acceptUploads } from "./upload.js";

acceptUploads(async (file, options) => {
  options.set("name", file.name.slice(0, 200));
  options.set("draft", true);
  location.assign(`/datasets/${(await api("POST", `/datasets?${options}`, file)).id}`);
});

find("#demo").onclick = ({ target }) =>
  act(target, find("#upload-error"), async () => {
    find("#upload-status").textContent = "Simulating the Lorenz-96 system…";
    const job = await api("POST", "/jobs", { preset: "lorenz96", name: "Lorenz-96 demo" }).finally(() => (find("#upload-status").textContent = ""));
    location.assign(`/jobs/${job.id}`);
  });
