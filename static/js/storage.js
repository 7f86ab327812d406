// @ts-check
// The page of storage. It drops old data only after a dry run of the same request.
import { api } from "./api.js";
import { act } from "./dom.js";
import { number } from "./format.js";
import { input, part } from "./parts.js";

const form = /** @type {HTMLFormElement} */ (part("#prune"));
const nouns = { uploads: "uploaded file", checkpoints: "checkpoint", issued: "issued forecast" };

/** @param {Record<string, {count: number, bytes: number}>} pruned */
function inWords(pruned) {
  const kinds = Object.entries(nouns).filter(([kind]) => pruned[kind].count > 0);
  const items = kinds.map(([kind, noun]) => {
    const { count, bytes } = pruned[kind];
    return `${number(count, 1)} ${noun}${count > 1 ? "s" : ""} (${number(bytes / 2 ** 20)} MiB)`;
  });
  return new Intl.ListFormat("en").format(items);
}

/** @param {boolean} isDryRun */
async function prune(isDryRun) {
  const drop = new FormData(form).getAll("drop");
  if (drop.length === 0) {
    part("#pruned").textContent = "Tick what is to be dropped.";
    return;
  }
  const request = { older_than: `P${input("#days").valueAsNumber}D`, drop, dry_run: isDryRun };
  const words = inWords(await api("POST", "/storage/prune", request));
  const start = isDryRun ? "This would drop" : "Dropped";
  part("#pruned").textContent = words ? `${start} ${words}.` : "Nothing of that age can be dropped.";
  part("#drop").hidden = !isDryRun || !words;
}

form.addEventListener("input", () => {
  part("#pruned").textContent = "";
  part("#drop").hidden = true;
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  act(part("#count"), part("#prune-error"), () => prune(true));
});
part("#drop").addEventListener("click", async () => {
  await act(part("#drop"), part("#prune-error"), () => prune(false));
  part("#count").focus();
});
