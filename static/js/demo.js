// @ts-check
// The demonstration's page. Its river waits while a what-if is open, or else the days would pass as they are typed.
import { api } from "./api.js";
import "./gallery.js";
import { part } from "./parts.js";
import { poll } from "./polling.js";

const whatIf = part("#future");
const hold = poll(2, async () => {
  if (whatIf.hasAttribute("open")) {
    await api("POST", "/demo/hold");
  }
});
whatIf.addEventListener("toggle", hold);
