import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { byMark, finish, perTurn, until, use } from "@troupe/testkit";
import fc from "fast-check";
import { expect, it } from "vitest";
import { JSON_OUTPUT, stage } from "./harness.ts";

/** `npm run kills` asks for 200. */
const KILLS = Number(process.env.KILLS ?? 1);
const NAMES = ["one", "two"];
const SHARED = NAMES.map((name) => `${name}: to do\n\n\n\n`).join("");

/** A command that was cut off gives no code, and then the script asks for it anew. */
const WORKFLOW = `export const meta = { name: "kills", description: "Every kind of step" }
async function mark(name) {
  for (let attempt = 1; ; attempt++) {
    const { code, output } = await sh(\`echo \${name} \${attempt} >> ~/ran; echo \${name} | tee \${name}.log\`)
    if (code !== null) return output
  }
}
const names = await agent("LIST", { schema: { type: "array" } })
const [done, kept, dropped] = await parallel([
  () => pipeline(names, (name) => agent("WORK " + name), (said) => mark(said)),
  () => draft("DRAFT kept", { verify: "test -f kept.txt" }),
  () => draft("DRAFT dropped"),
])
return { done, verified: kept.verified, files: dropped.files, accepted: await accept(kept), last: await mark("last") }`;

const edit = (name) =>
  use("edit", { file_path: "shared.txt", old_string: `${name}: to do`, new_string: `${name}: done` });
const draft = (name) => perTurn(use("write_to_file", { path: `${name}.txt`, content: name }), finish());
/** In the order of the workflow's children. */
const AGENTS = {
  LIST: perTurn(use("attempt_completion", { result: NAMES })),
  ...Object.fromEntries(NAMES.map((name) => [`WORK ${name}`, perTurn(edit(name), finish(name))])),
  "DRAFT kept": draft("kept"),
  "DRAFT dropped": draft("dropped"),
};

const OUTPUT = { done: ["one\n", "two\n"], verified: true, files: ["dropped.txt"], accepted: true, last: "last\n" };
const FILES = {
  "shared.txt": SHARED.replaceAll("to do", "done"),
  "kept.txt": "kept",
  ...Object.fromEntries([...NAMES, "last"].map((name) => [`${name}.log`, `${name}\n`])),
};

/** Kills the run once it has printed so many events, and carries it on. False if it had ended. */
async function killAndCarryOn([events, delayMs, resumes]) {
  const s = await stage(byMark(AGENTS), { "shared.txt": SHARED });
  const file = join(s.env.HOME, "kills.js");
  writeFileSync(file, WORKFLOW);
  const command = ["workflow", file, "--id", "t", "--yes"];
  const run = s.start([...command, "--output-format", "stream-json"]);
  const printed = () =>
    run.output.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  await until(() => run.output.stdout.split("\n").length > events || run.child.exitCode !== null);
  await sleep(delayMs);
  run.child.kill("SIGKILL");
  if ((await run.exited).code !== null) return false;

  const before = s.model.requests.length;
  const { json } = await s.troupe(...(resumes ? ["resume", "t", "--yes"] : command), ...JSON_OUTPUT);
  expect([json.status, json.output, json.children.length]).toEqual(["completed", OUTPUT, 5]);
  const paths = readdirSync(s.workspace).filter((path) => path !== ".git");
  expect(Object.fromEntries(paths.map((path) => [path, s.read(path)]))).toEqual(FILES);

  const ran = readFileSync(join(s.env.HOME, "ran"), "utf8").trim().split("\n");
  expect(ran).toEqual([...new Set(ran)]);
  const marks = Object.fromEntries(json.children.map(({ id, title }) => [id, title]));
  const finished = printed().flatMap(({ type, taskId }) => (type === "task.ended" && marks[taskId]) || []);
  const askedAgain = s.model.requests.slice(before).map(({ prompt }) => /<user_message>\n(.*)/.exec(prompt)[1]);
  expect(askedAgain.filter((mark) => finished.includes(mark))).toEqual([]);
  return true;
}

it(`gives an undisturbed workflow's output and files after each of ${KILLS} kills`, { timeout: 0 }, async () => {
  const moment = fc.tuple(fc.integer({ min: 5, max: 450 }), fc.nat(30), fc.boolean());
  let kills = 0;
  for (const next of fc.sample(fc.noBias(moment), { seed: 1, numRuns: 3 * KILLS + 2 })) {
    if (kills < KILLS && (await killAndCarryOn(next))) kills++;
  }
  expect(kills).toBe(KILLS);
});
