// A workflow's agents beside the same tasks started one by one, and its replay: node bench/workflows.mjs [ratios|growth]
import { join } from "node:path";
import { folderWith, measure, median, runParts, startModel } from "./lib/rig.mjs";
import { FILES, finish } from "./lib/scripts.mjs";

const ROUNDS = 9;
const client = join(import.meta.dirname, "lib", "troupe-client.mjs");
const model = await startModel(() => finish);
const inputFor = (job, count) => ({ job, count, url: model.url, workspace: folderWith(FILES) });

function spread(values, digits) {
  const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)].map((n) =>
    n.toFixed(digits),
  );
  return `${middle} (${least} to ${most})`;
}

await runParts({
  async ratios() {
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      const [flow, home] = [inputFor("workflow", 1000), folderWith()];
      const { cpuMs: first } = await measure(client, flow, home);
      const { cpuMs: replay } = await measure(client, flow, home);
      const { cpuMs: tasks } = await measure(client, inputFor("tasks", 1000));
      rounds.push({ first, replay, tasks });
    }
    const shown = (figure, digits = 0) => spread(rounds.map(figure), digits);
    console.log(`1000 agents: ${shown(({ first }) => first)} ms CPU`);
    console.log(`Beside the same tasks: ${shown(({ first, tasks }) => first / tasks, 2)} times`);
    console.log(`Replayed: ${shown(({ replay }) => replay)} ms CPU`);
    console.log(`Beside the first run: ${shown(({ first, replay }) => (100 * replay) / first, 1)} percent`);
  },

  async growth() {
    const few = await measure(client, inputFor("workflow", 1000));
    const many = await measure(client, inputFor("workflow", 10_000));
    const growth = (figure) => `${(many[figure] / few[figure]).toFixed(1)}x`;
    console.log(
      `From 1000 to 10000 agents: time ${growth("wallMs")}, CPU ${growth("cpuMs")}, memory ${growth("grownMb")}`,
    );
  },
});
await model.close();
