// The links to a job's result files.
import { api, apiPrefix } from "./api.js";
import { element, find } from "./dom.js";

let listed;

/** Lists the files other than figures, which their charts offer. */
export async function listFiles(path) {
  const { files, kept_episodes: kept } = await api("GET", `${path}/files`);
  const tables = files.filter((f) => !/^image\/|pdf$/.test(f.content_type));
  // Rebuilding the list would drop the focus.
  if (listed !== (listed = JSON.stringify(tables))) {
    const item = ({ name, description }) => {
      const link = element("a", { href: `${apiPrefix}${path}/files/${name}?partial=true` }, name);
      if (/^(posterior|coefficients)\./.test(name)) link.dataset.kept = name;
      return element("li", {}, link, element("span", { className: "caption" }, description));
    };
    find("#files").replaceChildren(...tables.map(item));
  }
  const select = find("#kept");
  const chosen = Number(select.value);
  select.replaceChildren(new Option("newest", 0), ...kept.slice(0, -1).reverse().map((e) => new Option(e, e, false, e === chosen)));
  (select.onchange = () => {
    for (const link of document.querySelectorAll("[data-kept]")) link.href = `${apiPrefix}${path}/files/${link.dataset.kept}?episode=${select.value}`;
  })();
}

/** Points each figure's links at what its chart shows. */
export function linkFigures(path, chosen, episode) {
  for (const link of document.querySelectorAll("a[data-file]")) {
    const query = new URLSearchParams({ ...chosen, partial: true, ...(/^(backtest|tempering)\./.test(link.dataset.file) && { episode }) });
    link.href = `${apiPrefix}${path}/files/${link.dataset.file}?${query}`;
    link.ariaDisabled = null;
  }
}
