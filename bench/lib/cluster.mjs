// A Redis, workers and batches of the built `troupe`, each a process with a home of its own.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { root } from "../../scripts/lib/repo.mjs";
import { folderWith } from "./rig.mjs";

const children = new Set();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** `ready` resolves when it has printed that word, and `exited` to all that it printed. */
function launch(program, args, env) {
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  children.add(child);
  const exited = once(child, "close").then(([code]) => children.delete(child) && { code, ...output });
  const ready = new Promise((resolve, reject) => {
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
        if (/\bready\b/i.test(text)) resolve();
      });
    }
    exited.then(() => reject(new Error(`${program} ended:\n${output.stdout}${output.stderr}`)));
  });
  ready.catch(() => {});
  const signal = (name) => child.kill(name);
  return { ready, exited, stdout: child.stdout, signal, kill: () => signal("SIGKILL") && exited };
}

export async function startRedis({ appendfsync }) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const settings = { port, bind: "127.0.0.1", dir: folderWith(), save: "", appendonly: "yes", appendfsync };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  let server;
  async function restart() {
    await server?.kill();
    server = launch("redis-server", args, { PATH: process.env.PATH });
    await server.ready;
  }
  await restart();
  return { url: `redis://127.0.0.1:${port}`, restart, stop: () => server.kill() };
}

export const envIn = (home) => ({
  PATH: process.env.PATH,
  HOME: home,
  TROUPE_HOME: join(home, "state"),
  OPENAI_API_KEY: "dummy",
});

export function troupe(args, { nodeFlags = [], home = folderWith() } = {}) {
  return launch(process.execPath, [...nodeFlags, join(root, "bin/troupe.js"), ...args], envIn(home));
}

const USAGE =
  'data:text/javascript,process.on("exit",()=>console.error("usage",JSON.stringify(process.resourceUsage())))';

/** Runs `troupe` to a good end, and gives what its own process used. */
export async function measureTroupe(args) {
  const start = performance.now();
  const { code, stdout, stderr } = await troupe(args, { nodeFlags: ["--import", USAGE] }).exited;
  const seconds = (performance.now() - start) / 1000;
  assert.equal(code, 0, stdout + stderr);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(/^usage (.*)/m.exec(stderr)[1]);
  return { stdout, seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMb: maxRSS / 1024 };
}

export const modelArguments = ({ url }) => [
  "--provider",
  "openai-compatible",
  "--model",
  "scripted",
  "--base-url",
  url,
];

export const startWorker = (redis, concurrency) =>
  troupe(["worker", "--redis", redis.url, "--concurrency", String(concurrency)]);

export const rowOf = ({ prompt }) => Number(/Row (\d+)\./.exec(prompt)[1]);

/** The arguments for a queued batch of so many rows, numbered from 1. */
export function batchArguments({ rows, redis, model, workspace = folderWith({ "a.txt": "a\n" }) }) {
  const prompt = (n) => `Row ${n}. ${"Do the work that this row describes. ".repeat(10)}`;
  const lines = Array.from({ length: rows }, (_, n) => JSON.stringify({ prompt: prompt(n + 1) }));
  const folder = folderWith({ "rows.jsonl": lines.join("\n") });
  return [
    ...["batch", join(folder, "rows.jsonl"), "--redis", redis.url, "-w", workspace, "--out", folder, "--yes"],
    ...modelArguments(model),
  ];
}
