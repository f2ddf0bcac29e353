// Gives Troupe and pi the same tasks on a live model: node bench/live/compare.mjs [AGENT…] [TASK…]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { root } from "../../scripts/lib/repo.mjs";
import { folderWith, repositoryWith } from "../lib/rig.mjs";
import { AGENTS, nodeFolder } from "./agents.mjs";
import { cache } from "./install.mjs";
import { startRecorder } from "./recorder.mjs";
import { startOllama } from "./servers.mjs";
import { TASKS } from "./tasks.mjs";

const PORT = 8080;
const TIME_LIMIT_MS = 30 * 60_000;

/**
 * A model's commands run unasked, so they get no network, see no other process and can write only to the task's own
 * folders. These have the same paths in every task, which also lets the server reuse what it has computed.
 */
async function sandboxed(command, { workspace, home, env }) {
  const args = [
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-all", "--die-with-parent"],
    ...["--tmpfs", "/tmp", "--tmpfs", "/run", "--tmpfs", "/mnt", "--ro-bind", root, root, "--ro-bind", cache, cache],
    ...["--bind", workspace, "/mnt/project", "--bind", home, "/mnt/home", "--chdir", "/mnt/project"],
  ];
  const child = spawn("bwrap", [...args, ...command], {
    env: { PATH: `${nodeFolder()}:${process.env.PATH}`, HOME: "/mnt/home", ...env },
    stdio: ["ignore", "pipe", "ignore"],
    timeout: TIME_LIMIT_MS,
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, "exit")]);
  return { output, code };
}

async function attempt(agent, name, { baseUrl, ...choice }) {
  const { prompt, files, check } = TASKS[name];
  const setUp = AGENTS[agent](prompt, { ...choice, baseUrl: `http://127.0.0.1:${PORT}/v1` });
  const place = { workspace: repositoryWith(files), home: folderWith(setUp.files), env: setUp.env };
  const { exchanges, close } = await startRecorder(join(place.home, "model.sock"), baseUrl);
  const relay = ["node", join(import.meta.dirname, "inside.mjs"), "/mnt/home/model.sock", `${PORT}`];
  const { output } = await sandboxed([...relay, ...setUp.command], place).finally(close);
  const events = [...output.matchAll(/^\{.*\}$/gm)].map(([line]) => JSON.parse(line));
  const calls = exchanges.flatMap(({ calls }) => calls);
  const tokens = (kind) => exchanges.reduce((sum, { usage }) => sum + (usage?.[kind] ?? 0), 0);
  mkdirSync(join(cache, "transcripts"), { recursive: true });
  writeFileSync(join(cache, "transcripts", `${agent}-${name}.json`), JSON.stringify({ exchanges, events }, null, 2));
  return {
    solved: Number((await sandboxed(["sh", "-c", check], place)).code === 0),
    requests: exchanges.length,
    calls: calls.length,
    invalid: calls.filter(({ valid }) => !valid).length,
    failed: events.filter(setUp.hasFailed).length,
    "tokens in": tokens("prompt_tokens"),
    "tokens out": tokens("completion_tokens"),
  };
}

const words = process.argv.slice(2);
const unknown = words.find((word) => !Object.hasOwn({ ...AGENTS, ...TASKS }, word));
if (unknown) throw new Error(`${unknown} is neither an agent nor a task.`);

function named(table) {
  const names = Object.keys(table).filter((name) => words.includes(name));
  return names.length > 0 ? names : Object.keys(table);
}

const model = await startOllama();
const totals = {};
for (const agent of named(AGENTS)) {
  totals[agent] = {};
  for (const name of named(TASKS)) {
    const figures = await attempt(agent, name, model.choice);
    console.log(agent, name, JSON.stringify(figures));
    for (const [figure, value] of Object.entries(figures)) totals[agent][figure] = (totals[agent][figure] ?? 0) + value;
  }
}
await model.close();
console.table(totals);
console.log(`The transcripts are in ${join(cache, "transcripts")}.`);
