// The buttons that cancel, resume and delete a job.
import { api, leave } from "./api.js";
import { act, find } from "./dom.js";
import { isActive, showJob } from "./status.js";

/** @param {(job: object) => void} onChange */
export function connectControls({ id, name }, onChange) {
  for (const verb of ["cancel", "resume"]) {
    find(`#${verb}`).onclick = ({ target }) =>
      act(target, find("#page-error"), async () => {
        const job = await api("POST", `/jobs/${id}/${verb}`);
        onChange(job);
        showJob(job);
        find(isActive(job.state) ? "#cancel" : "#resume").focus();
      });
  }
  find("#delete").onclick = ({ target }) =>
    act(target, find("#page-error"), async () => {
      if (!confirm(`Delete the job “${name}” and its results?`)) return;
      await api("DELETE", `/jobs/${id}`);
      await leave("/jobs#deleted");
    });
}
