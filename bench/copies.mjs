// What a large node_modules adds to tasks that work in copies, counted in plain copies of it: node bench/copies.mjs [files]
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { measureTroupe, modelArguments } from "./lib/cluster.mjs";
import { folderWith, median, repositoryWith, startModel } from "./lib/rig.mjs";
import { finish, subtasks, use } from "./lib/scripts.mjs";

const FILES = Number(process.argv[2] ?? 20_000);
const FILES_IN_PACKAGE = 50;
const CHILDREN = 8;
const ROWS = 24;
const AT_ONCE = 4;

let edits = 0;
const model = await startModel(({ prompt, turn }) => {
  if (turn > 0) return finish;
  if (prompt.includes("FAN OUT")) return subtasks(CHILDREN);
  if (prompt.includes("RUN")) return use("execute_command", { command: "cp node_modules/package-0/0.js out.js" });
  return use("write_to_file", { path: `${edits++}.txt`, content: "x\n" });
});

function workspaceWith(files) {
  const workspace = repositoryWith({ ".gitignore": "node_modules\n", "package.json": "{}" });
  for (let n = 0; n < files; n++) {
    const folder = join(workspace, "node_modules", `package-${Math.floor(n / FILES_IN_PACKAGE)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${n}.js`), `exports.value = ${n};\n`.repeat(200));
  }
  return workspace;
}

async function timeTasks(workspace) {
  const time = async (...args) => {
    execFileSync("sync");
    return (await measureTroupe([...args, "-w", workspace, "--yes", ...modelArguments(model)])).seconds;
  };
  const out = folderWith({ "rows.jsonl": '{"prompt":"RUN"}\n'.repeat(ROWS) });
  const limits = ["--concurrency", String(AT_ONCE), "--verify", "test -s out.js"];
  return {
    children: await time("run", "FAN OUT"),
    rows: await time("batch", join(out, "rows.jsonl"), "--out", out, ...limits),
  };
}

function timePlainCopy(workspace) {
  execFileSync("sync");
  const start = performance.now();
  execFileSync("cp", ["-a", join(workspace, "node_modules"), folderWith()]);
  return (performance.now() - start) / 1000;
}

const large = workspaceWith(FILES);
const plain = median([1, 2, 3].map(() => timePlainCopy(large)));
const [without, withAll] = [await timeTasks(workspaceWith(1)), await timeTasks(large)];
const added = (tasks) => `${((withAll[tasks] - without[tasks]) / plain).toFixed(1)} more plain copies`;
console.log(`a plain copy of ${FILES} files: ${plain.toFixed(2)} s`);
console.log(`${CHILDREN} children that only edit: ${added("children")}`);
console.log(`${ROWS} rows that run a command, ${AT_ONCE} at once: ${added("rows")}`);
await model.close();
