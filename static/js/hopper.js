// @ts-check
// Draws the robot of Hopper-v5 from the side, in metres.

/** A frame has the torso's height and lean, the angles of the three joints, and the forward speed. */
const frameSize = 6;
const frameSeconds = 0.032;

/** @param {number[]} frame */
function limbs([height, lean, hip, knee, ankle]) {
  let x = 0;
  let y = -height;
  /**
   * @param {number} length How far to go down a limb.
   * @param {number} angle Its lean.
   */
  function along(length, angle) {
    x -= length * Math.sin(angle);
    y += length * Math.cos(angle);
    return `${x} ${y}`;
  }
  const leg = [along(-0.2, lean), along(0.4, lean), along(0.45, lean - hip), along(0.5, lean - hip - knee)];
  const toHeel = lean - hip - knee - ankle + Math.PI / 2;
  return `M${leg.join("L")}M${along(0.13, toHeel)}L${along(-0.39, toHeel)}`;
}

/**
 * The view follows the robot, so the marks on the ground go by.
 * @param {HTMLElement} box
 * @param {number[]} frames
 * @param {number} seconds
 * @returns {boolean} Whether it has further to go.
 */
export function drawHopper(box, frames, seconds) {
  const last = frames.length / frameSize - 1;
  if (last < 0) return false;
  const now = Math.min(Math.floor(seconds / frameSeconds), last);
  let distance = 0;
  for (let frame = 0; frame < now; frame++) {
    distance += frames[(frame + 1) * frameSize - 1] * frameSeconds;
  }
  box.querySelector(".robot")?.setAttribute("d", limbs(frames.slice(now * frameSize)));
  box.querySelector(".marks")?.setAttribute("stroke-dashoffset", String(distance));
  const caption = /** @type {HTMLElement} */ (box.querySelector("p"));
  caption.textContent = `${distance.toFixed(1)} m in ${(now * frameSeconds).toFixed(1)} s`;
  return now < last;
}
