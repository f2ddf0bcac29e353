// A queued batch, workflows and reviewed trees, on workers that are killed and paused and a Redis that is killed once:
// node scripts/soak.mjs [rows] [seed]
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { batchArguments, rowOf, startRedis, startWorker, troupe } from "../bench/lib/cluster.mjs";
import { folderWith, startModel } from "../bench/lib/rig.mjs";
import { finish } from "../bench/lib/scripts.mjs";
import { confirmedIn, everyRun, linesOf, runMarking } from "./soak/commands.mjs";
import { runReviewedTree } from "./soak/review.mjs";
import { runWorkflow } from "./soak/workflow.mjs";

const [rows = 500, seed = Date.now()] = process.argv.slice(2).map(Number);
const COMMANDS = 2;
const REQUESTS = rows * (COMMANDS + 1);
const MISHAP_EVERY = Math.min(40, Math.ceil(REQUESTS / 4));
/** Longer than a job's lock and a journal's lease, so that the worker wakes to find its rows taken. */
const LONG_PAUSE_MS = 16_000;
/** There is at most one workflow, and one reviewed tree, for so many rows. */
const ROWS_FOR_A_ROUND = 10;
/** The batch's rows take 12 of the workers' places, which leaves some for the calls of workflows and trees. */
const PLACES = 6;

let draws = 0;
const random = () => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
const pick = (items) => items[Math.floor(random() * items.length)];

const workspace = folderWith({ "a.txt": "a\n" });
const redis = await startRedis({ appendfsync: "always" });
const workers = Array.from({ length: 3 }, () => startWorker(redis, PLACES));
const mishaps = { kills: 0, "long pauses": 0, "short pauses": 0 };
const pending = [];

async function befall(kind) {
  await sleep(random() * 300);
  const worker = pick(workers.filter(({ paused }) => !paused));
  if (!worker) return;
  mishaps[kind]++;
  if (kind === "kills") {
    workers[workers.indexOf(worker)] = startWorker(redis, PLACES);
    return worker.kill();
  }
  worker.paused = worker.signal("SIGSTOP");
  await sleep(kind === "long pauses" ? LONG_PAUSE_MS : 3000 * random());
  worker.signal("SIGCONT");
  worker.paused = false;
}

/** By row: the commands of which its model was told that they ran. */
const confirmed = new Map();
let requests = 0;
const model = await startModel((request) => {
  const kinds = Object.keys(mishaps);
  if (++requests % MISHAP_EVERY === 0) pending.push(befall(kinds[requests / MISHAP_EVERY - 1] ?? pick(kinds)));
  if (requests === Math.ceil(REQUESTS * 0.6)) pending.push(redis.restart());
  const row = rowOf(request);
  confirmed.set(row, confirmedIn(request));
  return request.turn >= COMMANDS ? finish : runMarking(row, request.turn);
});

let batchHasEnded = false;
/** Runs one after the other while the batch lasts, and gives how many there were. */
async function besideBatch(run) {
  let round = 0;
  do await run({ redis, round: ++round, random });
  while (!batchHasEnded && round < rows / ROWS_FOR_A_ROUND);
  return round;
}

console.log(`${rows} rows, seed ${seed}`);
const start = performance.now();
await Promise.all(workers.map(({ ready }) => ready));
const flags = ["--concurrency", "12", "--apply", "--output-format", "stream-json"];
const batch = troupe([...batchArguments({ rows, redis, model, workspace }), ...flags]).exited.finally(() => {
  batchHasEnded = true;
});
const [{ code, stdout, stderr }, workflows, trees] = await Promise.all([
  batch,
  besideBatch(runWorkflow),
  besideBatch(runReviewedTree),
]);
await Promise.all(pending);
// A worker that has just woken gets time to do harm.
await sleep(1000);

const events = stdout.trim().split("\n").map(JSON.parse);
assert.equal(code, 0, `${JSON.stringify(events.at(-1))}\n${stderr}`);
assert.equal(events.at(-1).counts.succeeded, rows);
const ended = events.filter(({ type }) => type === "row.ended").map(({ row }) => row.id);
assert.equal(new Set(ended).size, ended.length, "a row ended twice");
const ran = linesOf(everyRun);
assert.equal(new Set(ran).size, ran.length, "a command ran twice");
for (let row = 1; row <= rows; row++) {
  const kept = linesOf(join(workspace, `${row}.txt`));
  assert.equal(new Set(kept).size, kept.length, `row ${row} was merged twice`);
  for (const line of confirmed.get(row)) assert.ok(kept.includes(line), `the work of "${line}" was lost`);
}

const unknown = rows * COMMANDS - [...confirmed.values()].flat().length;
const counts = Object.entries(mishaps).map(([kind, count]) => `${count} ${kind}`);
console.log(`${counts.join(", ")} and a restart of Redis, in ${((performance.now() - start) / 1000).toFixed(0)} s`);
console.log(`Every row succeeded once, and no command ran twice. ${unknown} were cut off, and reported as such.`);
console.log(`${workflows} workflows ran each step once, and ${trees} reviewed trees landed only what was accepted.`);
process.exit(0);
