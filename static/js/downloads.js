// The links to a job's result files. A link works only while the job has its file.
import { api, apiPrefix, newestAfter } from "./api.js";
import { element, find } from "./dom.js";
import { recall, remember } from "./visit.js";

const folder = `${apiPrefix}/jobs/${JSON.parse(find("#job").textContent).id}/files`;
let listed;
/** The episode whose posterior the user has chosen; 0 is the newest. */
let keptEpisode = recall("kept episode") ?? 0;
let present = new Set();
/** What each link asks of its file. */
const queries = new Map();

export const addressOf = (name, query = {}) => `${folder}/${name}?${new URLSearchParams({ ...query, partial: true })}`;

/** Points a link at the file that it names, or with a query of null disables it. */
export function pointLink(link, query = {}) {
  queries.set(link, query);
  const works = query && present.has(link.dataset.file);
  if (works) link.href = addressOf(link.dataset.file, query);
  else link.removeAttribute("href");
  link.ariaDisabled = works ? null : "true";
}

/** Lists the files other than figures, which their charts offer. */
export async function listFiles({ id, settings, progress }) {
  const { files, kept_episodes: kept } = await api("GET", `/jobs/${id}/files`);
  present = new Set(files.map((f) => f.name));
  for (const [link, query] of queries) pointLink(link, query);
  const tables = files.filter((f) => !f.figure);
  // Rebuilding the list would drop the focus.
  if (listed !== (listed = JSON.stringify(tables))) {
    const item = ({ name, description }) => {
      const link = element("a", {}, name);
      link.dataset.file = name;
      link.toggleAttribute("data-kept", /^(posterior|coefficients|minimizer|policy)\./.test(name));
      pointLink(link);
      return element("li", {}, link, element("span", { className: "caption" }, description));
    };
    find("#files").replaceChildren(...tables.map(item));
  }
  const point = () => {
    for (const select of document.querySelectorAll(".kept")) {
      const options = [new Option("newest", 0), ...kept.slice(0, -1).reverse().map((e) => new Option(e, e, false, e === keptEpisode))];
      if (select !== document.activeElement) select.replaceChildren(...options);
      select.onchange = () => {
        keptEpisode = Number(select.value);
        remember("kept episode", keptEpisode);
        point();
      };
    }
    const episode = kept.includes(keptEpisode) ? keptEpisode : 0;
    const beforeAnyModel = episode > 0 && episode < settings.random_episodes;
    for (const link of document.querySelectorAll("[data-kept]")) pointLink(link, beforeAnyModel && link.dataset.file !== "policy.csv" ? null : { episode });
    for (const label of document.querySelectorAll("[data-kept] span")) label.textContent = episode ? `\u00a0after episode ${episode}` : "";
    for (const image of document.querySelectorAll("[data-figure]:not(#answered *, #diagnosed *)")) {
      if (!present.has(`${image.dataset.figure}.svg`)) continue;
      const query = image.dataset.figure === "normality" && episode ? { episode } : newestAfter(progress.episode);
      const address = addressOf(`${image.dataset.figure}.svg`, query);
      if (image.complete && !image.src.endsWith(address)) image.src = address;
      image.onload = () => {
        image.hidden = false;
        point(); // A newer one may be due by now.
      };
      for (const link of image.parentElement.querySelectorAll("a[data-file]")) pointLink(link, query);
    }
  };
  point();
}

/** Points each chart's links at what it shows. */
export function linkFigures(chosen, episode) {
  for (const link of document.querySelectorAll("figure:not(:has(img)) a[data-file]")) {
    pointLink(link, { ...chosen, ...(/^(backtest|tempering)\./.test(link.dataset.file) && { episode }) });
  }
}
