// A grid's maps, with the slider that chooses their time step.
import { api, apiPrefix } from "./api.js";
import { find, throttled } from "./dom.js";

/** Returns the function to call when the job has come to another episode. */
export function connectMaps(path) {
  const [slider, shown, image] = ["input", "output", "img"].map((tag) => find(`#maps ${tag}`));
  let steps, episode, moved;

  const redraw = throttled(0, async () => {
    // The episode in the address makes the browser fetch each new figure.
    const address = (name) => `${apiPrefix}${path}/files/${name}?step=${slider.value}&episode=${episode}&of=${slider.max}`;
    for (const link of document.querySelectorAll("#maps a[data-file]")) Object.assign(link, { href: address(link.dataset.file), ariaDisabled: null });
    const next = Object.assign(new Image(), { src: address("maps.svg") });
    await next.decode(); // The old maps stay until the new ones are ready.
    Object.assign(image, { src: next.src, hidden: false });
  });

  function choose() {
    slider.ariaValueText = shown.value = steps.times[slider.valueAsNumber - steps.first].replace("T00:00:00", "").replace("T", " ");
    redraw();
  }
  slider.oninput = () => {
    moved = true;
    choose();
  };

  return async (newest) => {
    [steps, episode] = [await api("GET", `${path}/maps`), newest];
    Object.assign(slider, { min: steps.first, max: steps.first + steps.times.length - 1, disabled: false });
    if (!moved) slider.value = steps.default;
    choose();
  };
}
