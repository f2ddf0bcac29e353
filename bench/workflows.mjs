// A workflow's agents beside the same tasks started one by one, and its replay: node bench/workflows.mjs [agents...]
import { join } from "node:path";
import { folderWith, measure, startModel } from "./lib/rig.mjs";
import { FILES, finish } from "./lib/scripts.mjs";

const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 10_000];
const client = join(import.meta.dirname, "lib", "troupe-client.mjs");
const model = await startModel(() => finish);
const shown = ({ cpuMs, wallMs, grownMb }) =>
  `${cpuMs.toFixed(0)} ms CPU, ${wallMs.toFixed(0)} ms in all, ${grownMb.toFixed(0)} MB`;

for (const count of counts) {
  const input = { url: model.url, count, workspace: folderWith(FILES) };
  const home = folderWith();
  const first = await measure(client, { ...input, job: "workflow" }, home);
  console.log(`${count} agents: ${shown(first)}`);
  const replay = await measure(client, { ...input, job: "workflow" }, home);
  console.log(`Replayed: ${shown(replay)}; ${((100 * replay.cpuMs) / first.cpuMs).toFixed(1)}% of the CPU`);
  if (count > 1000) continue;
  const tasks = await measure(client, { ...input, job: "tasks" });
  console.log(`As tasks: ${shown(tasks)}; the workflow takes ${(first.cpuMs / tasks.cpuMs).toFixed(2)}x the CPU`);
}
await model.close();
