// The pendulums or the robots, each as its agent moved it.
import { seriesColour } from "./chart.js";
import { find } from "./dom.js";
import { drawHopper } from "./hopper.js";

const stepsInASecond = 10;

function drawPendulum(box, angles = [0], seconds) {
  const at = Math.min(seconds * stepsInASecond, angles.length - 1);
  const [before, after] = [angles[Math.floor(at)], angles[Math.ceil(at)]];
  const angle = before + (after - before) * (at % 1);
  const fallen = Math.abs(angle) >= Math.PI / 2;
  box.querySelector("g").setAttribute("transform", `rotate(${fallen ? 90 * Math.sign(angle) : (angle * 180) / Math.PI})`);
  box.querySelector("p").textContent = `${fallen ? "Fell after" : "Up for"} ${(at / stepsInASecond).toFixed(1)} s`;
  return at < angles.length - 1;
}

/** Returns the function that shows a replay: the angles of each method. */
export function connectReplay() {
  const button = find("#replay button");
  const boxes = [...document.querySelectorAll("[data-pendulum], [data-hopper]")];
  boxes.forEach((box, i) => (box.querySelector("svg").style.color = `var(--${seriesColour(i)})`));
  let [replay, began, frame] = [{}];

  /** Says whether any has further to go. */
  function showAt(seconds) {
    const going = boxes.map((box) => {
      const { pendulum, hopper } = box.dataset;
      return hopper ? drawHopper(box, replay[hopper] ?? [], seconds) : drawPendulum(box, replay[pendulum], seconds);
    });
    return going.includes(true);
  }

  function stop() {
    frame = void cancelAnimationFrame(frame);
    button.textContent = "Play";
  }

  function advance() {
    if (showAt((performance.now() - began) / 1000)) frame = requestAnimationFrame(advance);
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
