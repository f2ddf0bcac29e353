// How a step talks to GitHub's runner, such that text from a model or an issue stays text.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";

export function setOutputs(outputs) {
  const end = randomUUID();
  const entries = Object.entries(outputs).map(([name, value]) => `${name}<<${end}\n${value ?? ""}\n${end}\n`);
  appendFileSync(process.env.GITHUB_OUTPUT, entries.join(""));
}

/** The runner obeys a printed line that starts with `::`, so that is turned off for as long as others can print. */
export function withoutRunnerCommands(work) {
  const token = randomUUID();
  console.log(`::stop-commands::${token}`);
  try {
    return work();
  } finally {
    console.log(`\n::${token}::`);
  }
}
