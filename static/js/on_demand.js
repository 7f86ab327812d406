// @ts-check
// A folded section of a job's page that takes long to work out, and so is loaded only while it is open.
import { throttled } from "./dom.js";
import { refusalOf } from "./polling.js";

/**
 * @template Answer
 * @param {object} section
 * @param {HTMLDetailsElement} section.box
 * @param {() => Record<string, string>} section.chosen The query that the reader's choices make.
 * @param {(query: string) => Promise<Answer>} section.get
 * @param {(answer: Answer) => void} section.draw
 * @param {(message: string) => void} section.clear Shows a message in place of an answer.
 * @param {string} section.absence What comes before the reason for a refusal.
 * @returns {() => void} Refreshes it.
 */
export function loadOnDemand({ box, chosen, get, draw, clear, absence }) {
  const query = () => String(new URLSearchParams(chosen()));
  let shown = "";

  /** @param {string} message */
  function takeDown(message) {
    shown = "";
    clear(message);
  }

  async function load() {
    const asked = query();
    try {
      const answer = await get(asked);
      if (asked === query()) {
        shown = asked;
        draw(answer);
      }
    } catch (error) {
      takeDown(`${absence}: ${refusalOf(error)}.`);
    }
  }

  const reload = throttled(1000, load, takeDown);
  function refresh() {
    if (shown !== query()) {
      takeDown("Working it out…");
    }
    if (box.open) {
      reload();
    }
  }
  box.addEventListener("toggle", refresh);
  return refresh;
}
