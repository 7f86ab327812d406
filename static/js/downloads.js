// The links to a job's result files.
import { api, apiPrefix } from "./api.js";
import { element, find } from "./dom.js";

let listed;
/** The episode whose posterior the user has chosen; 0 is the newest. */
let keptEpisode = 0;

/** Lists the files other than figures, which their charts offer. */
export async function listFiles(path, newest) {
  const { files, kept_episodes: kept } = await api("GET", `${path}/files`);
  const tables = files.filter((f) => !f.figure);
  // Rebuilding the list would drop the focus.
  if (listed !== (listed = JSON.stringify(tables))) {
    const item = ({ name, description }) => {
      const link = element("a", { href: `${apiPrefix}${path}/files/${name}?partial=true` }, name);
      if (/^(posterior|coefficients|minimizer|policy)\./.test(name)) link.dataset.kept = name;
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
        point();
      };
    }
    const episode = kept.includes(keptEpisode) ? keptEpisode : 0;
    for (const link of document.querySelectorAll("[data-kept]")) link.href = `${apiPrefix}${path}/files/${link.dataset.kept}?episode=${episode}`;
    for (const image of newest > 0 ? document.querySelectorAll("[data-figure]") : []) {
      // The episode in the address makes the browser fetch each new figure.
      const query = `episode=${(image.dataset.figure === "normality" && episode) || newest}`;
      if (image.complete && !image.src.endsWith(query)) image.src = `${apiPrefix}${path}/files/${image.dataset.figure}.svg?${query}`;
      image.onload = () => {
        image.hidden = false;
        point(); // A newer one may be due by now.
      };
      for (const link of image.parentElement.querySelectorAll("a[data-file]")) {
        link.href = `${apiPrefix}${path}/files/${link.dataset.file}?${query}`;
        link.ariaDisabled = null;
      }
    }
  };
  point();
}

/** Points each figure's links at what its chart shows. */
export function linkFigures(path, chosen, episode) {
  for (const link of document.querySelectorAll("a[data-file]:not(figure:has(img) a)")) {
    const query = new URLSearchParams({ ...chosen, partial: true, ...(/^(backtest|tempering)\./.test(link.dataset.file) && { episode }) });
    link.href = `${apiPrefix}${path}/files/${link.dataset.file}?${query}`;
    link.ariaDisabled = null;
  }
}
