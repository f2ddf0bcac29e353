// A workflow whose calls run on the workers. In every second round, its own process is killed once too.
import assert from "node:assert/strict";
import { join } from "node:path";
import { modelArguments, troupe } from "../../bench/lib/cluster.mjs";
import { folderWith, startModel } from "../../bench/lib/rig.mjs";
import { assertLanded, marking, work } from "./commands.mjs";

/** A command that was cut off gives no code, and then the script asks for it anew. */
const SCRIPT = `export const meta = { name: "soak", description: "Agents, drafts and commands" }
async function mark(job) {
  for (let attempt = 0; ; attempt++) {
    const { code, output } = await sh(args.command.replaceAll("<job>", job).replaceAll("<attempt>", attempt))
    if (code !== null) return [job, [output.trim()]]
  }
}
const [marks, kept] = await parallel([
  () => pipeline(args.agents, (job) => agent(\`Job \${job}.\`), (result, job) => result && mark(job + "-sh")),
  () => draft(\`Job \${args.kept}.\`),
  () => draft(\`Job \${args.dropped}.\`),
])
return { marks, accepted: await accept(kept) }`;

const AGENTS = 4;

export async function runWorkflow({ redis, round, random }) {
  const [one, two, kept, dropped] = ["one", "two", "kept", "dropped"].map((name) => `workflow${round}-${name}`);
  const [workspace, home] = [folderWith(), folderWith({ "soak.js": SCRIPT })];
  const confirmed = new Map();
  const isKilled = round % 2 === 0;
  let requestsToKill = 1 + Math.floor(random() * 2 * AGENTS);
  const model = await startModel((request) => {
    if (isKilled && --requestsToKill === 0) first.kill();
    return work(request, confirmed);
  });
  const flags = ["--id", `workflow${round}`, "--redis", redis.url, "-w", workspace, "--yes", "--output-format", "json"];
  const args = [
    "--args",
    JSON.stringify({ agents: [one, two], kept, dropped, command: marking("<job>", "<attempt>") }),
  ];
  const start = () =>
    troupe(["workflow", join(home, "soak.js"), ...args, ...flags, ...modelArguments(model)], { home });

  const first = start();
  const ended = await first.exited;
  if (isKilled) assert.equal(ended.code, null, ended.stdout + ended.stderr);
  const { code, stdout, stderr } = isKilled ? await start().exited : ended;
  await model.close();

  assert.equal(code, 0, stdout + stderr);
  const { output, children } = JSON.parse(stdout);
  assert.equal(children.length, AGENTS, `an agent ran twice\n${stdout}`);
  assert.ok(output.accepted && output.marks.every(Boolean), stdout);
  assertLanded(workspace, [one, two, kept, `${one}-sh`, `${two}-sh`], new Map([...confirmed, ...output.marks]));
}
