import { api, leave } from "./api.js";
import "./gallery.js";
import "./lists.js";
import { onSourceSubmit } from "./source_form.js";
import { acceptUploads } from "./upload.js";

const made = [];
acceptUploads(
  async (file, options) => {
    options.set("name", file.name.slice(0, 200));
    options.set("draft", true);
    made.push((await api("POST", `/datasets?${options}`, file)).id);
  },
  () => leave(made.length > 1 ? "/datasets" : `/datasets/${made.pop()}`),
);
onSourceSubmit(async (request) => leave(`/datasets/${(await api("POST", "/sources", request)).id}`));
