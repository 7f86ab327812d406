// The pendulums, each as its agent balanced it.
import { seriesColour } from "./chart.js";
import { find } from "./dom.js";

const stepsInASecond = 10;

/** Returns the function that shows a replay: the angles of each method. */
export function connectReplay() {
  const button = find("#replay button");
  const pendulums = [...document.querySelectorAll("[data-pendulum]")];
  pendulums.forEach((box, i) => (box.querySelector("svg").style.color = `var(--${seriesColour(i)})`));
  let [replay, began, frame] = [{}];

  /** Says whether any has further to go. */
  function showAt(step) {
    const going = pendulums.map((box) => {
      const angles = replay[box.dataset.pendulum] ?? [0];
      const at = Math.min(step, angles.length - 1);
      const [before, after] = [angles[Math.floor(at)], angles[Math.ceil(at)]];
      const angle = before + (after - before) * (at % 1);
      const fallen = Math.abs(angle) >= Math.PI / 2;
      box.querySelector("g").setAttribute("transform", `rotate(${fallen ? 90 * Math.sign(angle) : (angle * 180) / Math.PI})`);
      box.querySelector("p").textContent = `${fallen ? "Fell after" : "Up for"} ${(at / stepsInASecond).toFixed(1)} s`;
      return at < angles.length - 1;
    });
    return going.includes(true);
  }

  function stop() {
    frame = void cancelAnimationFrame(frame);
    button.textContent = "Play";
  }

  function advance() {
    if (showAt(((performance.now() - began) * stepsInASecond) / 1000)) frame = requestAnimationFrame(advance);
    else stop();
  }

  function play() {
    stop();
    [began, button.textContent] = [performance.now(), "Stop"];
    advance();
  }
  button.onclick = () => (frame ? stop() : play());

  return (angles) => {
    replay = angles;
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) showAt(Infinity);
    else play();
  };
}
