import { api, leave } from "./api.js";
import "./gallery.js";
import "./lists.js";
import { acceptUploads } from "./upload.js";

acceptUploads(async (file, options) => {
  options.set("name", file.name.slice(0, 200));
  options.set("draft", true);
  await leave(`/datasets/${(await api("POST", `/datasets?${options}`, file)).id}`);
});
