import { api, leave } from "./api.js";
import "./gallery.js";
import "./lists.js";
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
