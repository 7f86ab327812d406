// @ts-check
// The page of named tokens.
import { connectGrants } from "./grants.js";
import { select } from "./parts.js";

const reach = select("#reach");

/** @param {import("./grants.js").Grant} grant */
function describe({ scope, dataset }) {
  const name = [...reach.options].find((option) => option.value === dataset)?.dataset.name;
  return scope === "read" ? "It reads all datasets, jobs and results." : `It appends rows to ${name ?? dataset}.`;
}

function fields() {
  return reach.value ? { scope: "append", dataset: reach.value } : { scope: "read" };
}

connectGrants({ path: "/tokens", describe, fields });
