// What snapshots, copies and merges cost, beside the git commands nearest to them: node bench/snapshots.mjs [files]
import { execFile } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { bundle, folderWith, GIT_SETTINGS } from "./lib/rig.mjs";

const FILES = Number(process.argv[2] ?? 20_000);
const ROUNDS = 21;
const CHILDREN = 16;
const MOST_FILES_FOR_CHILDREN = 1000;
const root = folderWith();
const workspace = join(root, "workspace");
const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: "1" };
const git = (...args) => promisify(execFile)("git", [...GIT_SETTINGS, ...args], { cwd: workspace, env });
const fileAt = (n, folder = workspace) =>
  join(folder, `package-${Math.floor(n / 500)}`, `folder-${Math.floor(n / 20)}`, `file-${n}.ts`);
const median = (times) => times.toSorted((a, b) => a.ms - b.ms)[times.length >> 1];

let processes = 0;
subscribe("child_process", () => processes++);

async function timed(work) {
  const [start, before] = [performance.now(), processes];
  await work();
  return { ms: performance.now() - start, processes: processes - before };
}

function report(name, { ms, processes }, baseline, other) {
  const ratio = `${(ms / other.ms).toFixed(2)}x ${baseline} (${other.ms.toFixed(1)} ms)`;
  console.log(`${name}: ${ms.toFixed(1)} ms, ${processes} processes, ${ratio}`);
}

/** Each child gets a copy and writes a file between two checkpoints, and its work lands in the parent. */
async function fanOut(store, label, write) {
  const owner = "bench";
  const base = await store.snapshot(workspace, { owner });
  for (let n = 0; n < CHILDREN; n++) {
    const copy = join(root, `${label}-${n}`);
    await store.createCopy({ from: workspace, snapshot: base, to: copy });
    await store.snapshot(copy, { owner });
    write(copy, n);
    const child = await store.snapshot(copy, { owner });
    const parent = await store.snapshot(workspace, { owner, alongside: [base, child] });
    const { snapshot } = await store.merge({ owner, base, parent, child });
    await store.apply(workspace, { from: parent, to: snapshot });
    await store.removeCopy(copy);
  }
}

async function addWorktrees() {
  for (let n = 0; n < CHILDREN; n++) await git("worktree", "add", "--quiet", join(root, `worktree-${n}`));
}

const source = JSON.stringify(join(import.meta.dirname, "../packages/workspace/src/snapshots/store.ts"));
const { openStore } = await import(await bundle("store", `export { openStore } from ${source};`));
const store = openStore({ home: join(root, "home"), workspace, env });
const snapshot = () => store.snapshot(workspace, { owner: "bench" });
for (let n = 0; n < FILES; n++) {
  mkdirSync(join(fileAt(n), ".."), { recursive: true });
  writeFileSync(fileAt(n), `export const value = ${n};\n`.repeat(40));
}
// Both sides reread files from the last few seconds, which a real repository has few of.
await setTimeout(3000);
await git("init");
const add = await timed(() => git("add", "--all"));
await git("commit", "--quiet", "--message=Start");
console.log(`${FILES} files`);
report("first snapshot", await timed(snapshot), "git add --all", add);

const [snapshots, unchanged, statuses] = [[], [], []];
for (let round = 0; round < ROUNDS; round++) {
  appendFileSync(fileAt(round % FILES), "// edited\n");
  snapshots.push(await timed(snapshot));
  unchanged.push(await timed(snapshot));
  statuses.push(await timed(() => git("status")));
}
report("snapshot after one edit", median(snapshots), "git status", median(statuses));
report("snapshot after none", median(unchanged), "git status", median(statuses));

const options = { from: workspace, snapshot: await snapshot(), to: join(root, "copy") };
const copy = await timed(() => store.createCopy(options));
report("copy", copy, "git worktree add", await timed(() => git("worktree", "add", "--quiet", join(root, "worktree"))));

if (FILES <= MOST_FILES_FOR_CHILDREN) {
  const worktrees = await timed(addWorktrees);
  const writes = {
    editing: (folder, n) => appendFileSync(fileAt(n % FILES, folder), "// edited\n"),
    adding: (folder, n) => writeFileSync(join(folder, `new-${n}.ts`), `${n}\n`),
  };
  for (const [label, write] of Object.entries(writes)) {
    const whole = await timed(() => fanOut(store, label, write));
    report(`${CHILDREN} children ${label} a file`, whole, `${CHILDREN} git worktree add`, worktrees);
  }
}
