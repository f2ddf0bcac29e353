import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describeWithRedis, finish, freePort, git, perTurn, scratchDir, startRedis, until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { JSON_OUTPUT, stage } from "./harness.ts";

const FILES = { "src/a b.js": "a\n", "src/c.js": "c\n" };
const GLOB = ["batch", "--glob", "src/*.js", "--prompt", "Port <{{file}}>", "--id", "port", "--yes"];
const porting = perTurn(({ prompt }) => use("write_to_file", { path: /Port <(.*)>/.exec(prompt)[1], content: "ts\n" }));

it("prints the rows without running them, and needs no key for that", async () => {
  const s = await stage(porting, FILES);
  const args = [...GLOB, "--verify", "node {{file}}", "--dry-run"];
  const { code, stdout } = await s.start(args, { env: { TROUPE_PROVIDER: "openai", OPENAI_API_KEY: undefined } })
    .exited;
  expect([code, s.model.requests]).toEqual([0, []]);
  expect(stdout).toMatch(/^src\/a b.js +node 'src\/a b.js' +Port <src\/a b.js>$/m);
});

it("reads a table of 10 MB within a heap of 128 MB", async () => {
  const rows = Array.from({ length: 1000 }, () => ({ prompt: "Do a row. ".repeat(1000) }));
  const s = await stage(porting, { "rows.json": JSON.stringify(rows) });
  const env = { NODE_OPTIONS: "--max-old-space-size=128" };
  const { code, stderr } = await s.start(["batch", "rows.json", "--dry-run"], { env }).exited;
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^1,?000 rows/)]);
});

it("prints patches as SWE-bench predictions, one try for each instance", async () => {
  const table = "id,prompt\nlib__lib-1,Port <src/c.js>\nlib__lib-2,Port <src/a b.js>\n";
  const s = await stage(porting, { ...FILES, "lite.csv": table, "src/a b.js": "ts\n" });
  const predictions = async (...args: string[]) =>
    (await s.troupe("batch", "predictions", ...args)).stdout.trim().split("\n").map(JSON.parse);
  await s.troupe("batch", "lite.csv", "--id", "one", "--yes", "--verify", "false");
  const [first, second] = await predictions("one");
  expect(second).toEqual({ instance_id: "lib__lib-2", model_name_or_path: "scripted", model_patch: "" });
  writeFileSync(join(s.env.HOME, "first.patch"), first.model_patch);

  await s.troupe("batch", "lite.csv", "--id", "two", "--yes", "--model", "a,b");
  expect(await s.troupe("batch", "predictions", "two")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/--model/),
  });
  expect(await predictions("two", "--model", "b", "--try", "1")).toEqual(
    [first, second].map((one) => ({ ...one, model_name_or_path: "b" })),
  );
  git(s.workspace, "apply", join(s.env.HOME, "first.patch"));
  expect(s.read("src/c.js")).toBe("ts\n");
});

it("prints a line a row and a summary, and lets status, show and diff look at the rows", async () => {
  const s = await stage(porting, FILES);
  const out = scratchDir();
  const run = await s.troupe(...GLOB, "--verify", "test {{file}} = src/c.js", "--out", out, "--apply");
  expect(run.code).toBe(1);
  expect(run.stderr).toMatch(/^✓ verified src\/c.js · 1 file \+1 -1/m);
  expect(run.stdout).toContain("1 of 2 rows succeeded, 1 failed, 1 merged");
  expect(run.stdout).toContain("troupe batch retry port");
  expect(git(s.workspace, "status", "--porcelain")).toBe(" M src/c.js\n");

  const { rows } = (await s.troupe("batch", "status", "port", ...JSON_OUTPUT)).json;
  const [shown, diff, list] = await Promise.all([
    s.troupe("show", rows[0].taskId),
    s.troupe("diff", rows[0].taskId),
    s.troupe("batch", "list"),
  ]);
  expect(shown.stdout).toContain("Port <src/a b.js>");
  expect(diff.stdout).toBe(readFileSync(join(out, "patches", `${rows[0].taskId}.patch`), "utf8"));
  expect(list.stdout).toMatch(/^port +✗ failed +1\/2/m);
});

it("goes on with a row in its batch when resume answers its question", async () => {
  const question = use("ask_followup_question", { question: "Which?", follow_up: [{ text: "Red" }] });
  const s = await stage(perTurn(question, use("write_to_file", { path: "c.ts", content: "ts\n" })), { "src/c.js": "" });
  const [, taskId] = /troupe answer (\S+)/.exec((await s.troupe(...GLOB, "--apply")).stdout);
  const stricter = await s.troupe("resume", taskId, "Red", "--deny-command", "rm");
  expect([stricter.code, stricter.stderr]).toEqual([2, expect.stringContaining("leave out --deny-command")]);
  const { code, json } = await s.troupe("resume", taskId, "Red", "--yes", ...JSON_OUTPUT);
  expect([code, json.id, json.status, s.read("c.ts")]).toEqual([0, taskId, "completed", "ts\n"]);
});

it("says what blocked rows need, how to merge, and where a conflicting row's patch is", async () => {
  const s = await stage(porting, FILES);
  const blocked = (await s.troupe(...GLOB.slice(0, -1))).stdout;
  expect(blocked).toMatch(/0 of 2 rows succeeded, 2 blocked.*add --yes/s);
  const approved = await s.troupe("approve", /needs you: troupe approve (\S+)/.exec(blocked)[1]);
  expect([approved.code, approved.stdout]).toEqual([0, expect.stringContaining("1 of 2 rows succeeded, 1 blocked")]);
  const kept = await s.troupe("batch", "remove", "port");
  expect([kept.code, kept.stderr]).toEqual([1, expect.stringMatching(/not merged: src\/a b.js\n.*--force/)]);
  expect((await s.troupe(...GLOB)).stdout).toContain("Merge the rows: troupe batch apply port");
  writeFileSync(join(s.workspace, "src/c.js"), "mine\n");
  expect((await s.troupe("list")).stdout).toBe("");
  const { stdout } = await s.troupe("batch", "apply", "port", "--only", "src/c.js");
  const [, patch] = /row "src\/c.js" conflicts in src\/c.js\n.*did not resolve.*\n {2}Its patch: (.*)/.exec(stdout);
  expect(readFileSync(patch, "utf8")).toContain("-c\n+ts\n");
});

it("stops at a signal, and writes what it has", async () => {
  const s = await stage(() => new Promise(() => {}), FILES);
  const out = scratchDir();
  const run = s.start([...GLOB, "--concurrency", "1", "--out", out]);
  await until(() => s.model.requests.length > 0);
  run.child.kill("SIGINT");
  expect((await run.exited).code).toBe(130);
  expect(
    readFileSync(join(out, "results.jsonl"), "utf8")
      .match(/"status":"\w+"/g)
      .join(),
  ).toMatch(/interrupted.*pending/);
});

it("refuses wrong usage before anything runs", async () => {
  const s = await stage(porting, FILES);
  const table = join(scratchDir(), "jobs.csv");
  writeFileSync(table, "prompt,mode\nx,code\ny,cod\n");
  const cases = [
    [["batch", table], 'row 2 (line 3), column "mode": Unknown mode "cod"'],
    [[...GLOB, "--detach"], "--detach needs --redis"],
    [[...GLOB, "--redis", `redis://127.0.0.1:${await freePort()}`], "Cannot reach Redis"],
    [["batch", "retry", "nothing"], "There is no batch with the id nothing."],
  ];
  for (const [args, complaint] of cases) {
    expect(await s.troupe(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(complaint) });
  }
  expect(s.model.requests).toEqual([]);
});

it("ships exercises that fail as they stand, and pass once solved", async () => {
  const solutions = {
    slug: `export const slug = (title) =>
      title.normalize("NFD").toLowerCase().replace(/[\\p{M}']/gu, "").match(/[a-z0-9]+/g)?.join("-") ?? "";`,
    ranges: `export const merge = (ranges) => ranges.toSorted((a, b) => a[0] - b[0]).reduce((all, [from, to]) =>
      all.at(-1)?.[1] >= from ? all.with(-1, [all.at(-1)[0], Math.max(all.at(-1)[1], to)]) : [...all, [from, to]], []);`,
    once: `export function once(load) { let p; return () => (p ??= load().catch((e) => { p = undefined; throw e; })); }`,
  };
  const s = await stage(
    perTurn(({ prompt, model }) => {
      const [path, name] = /(slug|ranges|once)\.mjs/.exec(prompt);
      return model === "able" ? use("write_to_file", { path, content: solutions[name] }) : finish();
    }),
  );
  const table = fileURLToPath(new URL("../../../docs/examples/evals/exercises.yaml", import.meta.url));
  const { stdout } = await s.troupe("batch", table, "--yes", "--model", "able,idle");
  expect(stdout).toMatch(/^able +100% \(3\/3\).*\nidle +0% \(0\/3\)/m);
});

describeWithRedis("troupe batch --redis", () => {
  it("detaches, and another machine can see its rows, their tasks and their diffs", async () => {
    const s = await stage(porting, FILES);
    const redis = ["--redis", (await startRedis()).url];
    const elsewhere = (...args) => s.start([...args, ...redis], { env: { TROUPE_HOME: scratchDir() } }).exited;
    const detached = await s.troupe(...GLOB, "--detach", ...redis);
    expect(detached).toMatchObject({ code: 0, stdout: expect.stringContaining("troupe batch status port --redis") });

    void elsewhere("worker");
    const { rows } = await until(async () => {
      const { json } = await elsewhere("batch", "status", "port", ...JSON_OUTPUT);
      return json.status === "completed" && json;
    });
    const [shown, diff] = await Promise.all([elsewhere("show", rows[1].taskId), elsewhere("diff", rows[1].taskId)]);
    expect(shown.stdout).toContain("Port <src/c.js>");
    expect(diff.stdout).toContain("-c\n+ts\n");
    expect((await s.troupe("batch", "retry", "port", "--apply", ...redis)).code).toBe(0);
    expect(s.read("src/a b.js")).toBe("ts\n");
  });
});
