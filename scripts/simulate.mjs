// Plays seeds of the simulation, on every core: node scripts/simulate.mjs [FIRST[-LAST]] [PROCESSES]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { bundle } from "../bench/lib/rig.mjs";
import { root } from "./lib/repo.mjs";

const [seeds = "1-100000", processes = availableParallelism()] = process.argv.slice(2);
const [first, last = first] = seeds.split("-").map(Number);
if (!(first <= last)) throw new Error(`${seeds} is neither a seed nor a range such as 1-1000.`);

// Bundled, a seed takes half the time that it takes under the test runner.
const player = await bundle(
  "player",
  `import ${JSON.stringify(join(root, "packages/engine/test/simulation/play.ts"))};`,
);
const step = Math.min(Number(processes), last - first + 1);
const play = (offset) =>
  spawn(process.execPath, [player, first + offset, last, step].map(String), { stdio: "inherit" });
const exits = await Promise.all(Array.from({ length: step }, (_, offset) => once(play(offset), "exit")));
if (exits.every(([code]) => code === 0)) console.log(`Seeds ${first} to ${last} kept every promise.`);
else process.exitCode = 1;
