// A grid's maps, with the slider that chooses their time step.
import { api, newestAfter } from "./api.js";
import { find, throttled } from "./dom.js";
import { addressOf, pointLink } from "./downloads.js";

/** Returns the function to call when the job has come to another episode. */
export function connectMaps(path) {
  const [slider, shown, image] = ["input", "output", "img"].map((tag) => find(`#maps ${tag}`));
  let steps, episode, moved;

  const redraw = throttled(0, async () => {
    const query = { step: slider.value, ...newestAfter(episode, slider.max) };
    for (const link of document.querySelectorAll("#maps a[data-file]")) pointLink(link, query);
    const next = Object.assign(new Image(), { src: addressOf("maps.svg", query) });
    // The old maps stay until the new ones are ready.
    await next.decode().catch(() => Promise.reject(new Error(`The maps of ${shown.value} could not be loaded.`)));
    Object.assign(image, { src: next.src, hidden: false });
  }, () => (image.hidden = true));

  function choose() {
    slider.ariaValueText = shown.value = steps.times[slider.valueAsNumber - steps.first].replace("T00:00:00", "").replace("T", " ");
    redraw();
  }
  slider.oninput = () => {
    moved = true;
    choose();
  };

  const refresh = throttled(0, async () => {
    steps = await api("GET", `${path}/maps`);
    Object.assign(slider, { min: steps.first, max: steps.first + steps.times.length - 1, disabled: false });
    if (!moved) slider.value = steps.default;
    choose();
  });

  pointLink(find('[data-file="forecast.nc"]'));
  return (newest) => {
    episode = newest;
    refresh();
  };
}
