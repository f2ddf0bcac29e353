// Each command of the soak leaves a line of its own in two places: outside every folder, and in its job's file.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { folderWith } from "../../bench/lib/rig.mjs";
import { finish, use } from "../../bench/lib/scripts.mjs";

/** It has a line for each time that a command started. */
export const everyRun = join(folderWith(), "ran");

export const linesOf = (path) => (existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : []);

export const marking = (job, attempt) =>
  `echo done ${job} ${attempt} >> ${everyRun}; sleep 0.1; echo done ${job} ${attempt} | tee -a ${job}.txt`;

export const runMarking = (job, attempt) => use("execute_command", { command: marking(job, attempt) });

/** The lines of the commands of which the model was told that they ran. */
export const confirmedIn = ({ messages }) =>
  messages.flatMap(({ results }) => results.flatMap(({ text }) => text.match(/^done \S+ \d+$/gm) ?? []));

export const jobOf = ({ prompt }) => /Job (\S+)\./.exec(prompt)?.[1];

/** An agent that runs commands until so many were not cut off. It notes their lines in `confirmed`, under its job. */
export function work(request, confirmed, commands = 1) {
  const [job, lines] = [jobOf(request), confirmedIn(request)];
  confirmed.set(job, lines);
  return lines.length >= commands ? finish : runMarking(job, request.turn);
}

/** The folder holds the confirmed lines of these jobs, each once, and nothing else. */
export function assertLanded(folder, jobs, confirmed) {
  const found = Object.fromEntries(readdirSync(folder).map((name) => [name, linesOf(join(folder, name))]));
  assert.deepEqual(found, Object.fromEntries(jobs.map((job) => [`${job}.txt`, confirmed.get(job)])));
}
