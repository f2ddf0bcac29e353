import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cleanEnv, describeWithRedis, scratchDir, startModel, startRedis } from "@troupe/testkit";
import { describe, expect, it, onTestFinished } from "vitest";
import { createRuntime } from "../src/index.ts";
import { unpack } from "./formats/archive.ts";
import { scriptOf, writeArchive } from "./formats/unfinished.ts";
import { KEY } from "./scene.ts";

/** The released formats. An archive is never rewritten; RELEASE_BIN names the CLI that writes those that are missing. */
const VERSIONS = [1];

const BIN = join(import.meta.dirname, "../../../bin/troupe.js");
const UNTOUCHED = { "a.txt": "AAA\n", "b.txt": "BBB\n" };

async function open(version, name) {
  const archive = join(import.meta.dirname, "formats", String(version), `${name}.tar.gz`);
  if (process.env.RELEASE_BIN && !existsSync(archive)) await writeArchive(archive, name, process.env.RELEASE_BIN);
  const root = scratchDir();
  const model = await startModel(scriptOf());
  const redisUrl = name.endsWith("redis") ? (await startRedis()).url : undefined;
  await unpack(archive, { root, modelUrl: model.url, redisUrl });
  const envOf = (home) => ({ ...cleanEnv(home), TROUPE_HOME: home, ANTHROPIC_API_KEY: KEY });
  const runtime = await createRuntime({ env: envOf(join(root, "home")), redis: redisUrl && { url: redisUrl } });
  onTestFinished(() => runtime.close());

  const workspace = join(root, "workspace");
  const entries = () => readdirSync(workspace, { withFileTypes: true }).filter(({ name }) => name !== ".git");
  const contentOf = (entry) => (entry.isFile() ? readFileSync(join(workspace, entry.name), "utf8") : "a folder");
  return {
    runtime,
    requests: model.requests,
    files: () => Object.fromEntries(entries().map((entry) => [entry.name, contentOf(entry)])),
    resume: async (options) => statusesOf(await (await runtime.resume("t", options)).result),
    /** The turns that a conversation has asked for since the archive was opened. */
    turnsOf: (mark) => model.requests.filter(({ prompt }) => prompt.includes(mark)).map(({ turn }) => turn),
    startWorker() {
      const options = { env: envOf(scratchDir()), stdio: "ignore" };
      const worker = spawn(process.execPath, [BIN, "worker", "--redis", redisUrl], options);
      onTestFinished(() => worker.kill("SIGKILL") && once(worker, "exit"));
    },
  };
}

const statusesOf = (root) => [root, ...root.children].map(({ status }) => status).join(" ");

describe.each(VERSIONS)("what format %i left unfinished", (version) => {
  it("takes an approval and a refusal of the calls that wait", async () => {
    const s = await open(version, "approval");
    const { status, waiting } = await s.runtime.show("t");
    expect([status, ...waiting.map(({ tool }) => tool)]).toEqual(["blocked", "write_to_file", "execute_command"]);
    for (const { taskId, callId, tool } of waiting) {
      const decision = { type: tool === "write_to_file" ? "approve" : "deny" };
      await s.runtime.send({ type: "decide", taskId, callId, decision });
    }
    expect(await s.resume()).toBe("completed completed completed");
    expect(s.files()).toEqual({ ...UNTOUCHED, "a.txt": "approved\n" });
  });

  it("acts on an approval that was given but not yet read", async () => {
    const s = await open(version, "decided");
    expect(s.files()).toEqual(UNTOUCHED);
    expect(await s.resume()).toBe("completed");
    expect(s.files()).toEqual({ ...UNTOUCHED, "a.txt": "approved\n" });
  });

  it("finishes a merge that was killed between two files", async () => {
    const s = await open(version, "merge");
    expect(s.files()).toMatchObject({ ...UNTOUCHED, "a.txt": "AAA\nchild\n" });
    expect(await s.runtime.list()).toMatchObject([{ status: "interrupted" }]);
    expect(await s.resume()).toBe("completed completed completed");
    expect(s.files()).toEqual({ "a.txt": "AAA\nchild\n", "b.txt": "BBB\nchild\n" });
    expect(s.turnsOf("CHANGES-BOTH")).toEqual([]);
  });

  it("lets a child that was sent back with a conflict resolve it", async () => {
    const s = await open(version, "conflict");
    expect(statusesOf(await s.runtime.show("t"))).toBe("interrupted completed interrupted");
    expect(await s.resume({ yes: true })).toBe("completed completed completed");
    expect(s.requests[0].results).toEqual([expect.stringMatching(/conflict.*a\.txt/is)]);
    expect(s.files()).toEqual({ "a.txt": "both\n", "b.txt": "BBB\ntwo\n", "markers.txt": "1\n" });
  });

  it("shows a failed child's work, and merges it when the child is continued", async () => {
    const s = await open(version, "failed-child");
    expect(await s.runtime.show("t.1")).toMatchObject({ status: "failed", unmerged: true });
    expect(String((await s.runtime.diff("t.1")).patch)).toContain("+kept");
    expect(s.files()).toEqual(UNTOUCHED);
    expect(await s.resume({ yes: true, message: "Yes." })).toBe("completed completed completed");
    expect(s.files()).toEqual({ ...UNTOUCHED, "work.txt": "kept\nmore\n" });
  });

  describe("in SQLite", () => batchTests(version, "sqlite"));
  describeWithRedis("in Redis", () => batchTests(version, "redis"));
});

function batchTests(version, store) {
  it("takes each row of a half-done batch on from where it was", async () => {
    const s = await open(version, `batch-${store}`);
    const { batches } = s.runtime;
    const before = await batches.status("b");
    // Redis keeps a dead worker's rows for the next worker.
    const killed = store === "redis" ? "running" : "interrupted";
    expect(before.rows).toMatchObject([
      { id: "done", status: "completed", verified: true, attempts: 1 },
      { id: "blocked", status: "blocked", waiting: [{ reason: "approval" }] },
      { id: "mended", status: "completed", verified: true, attempts: 2 },
      { id: "failed", verified: false, attempts: 2, usage: { costUsd: 4 } },
      { id: "killed", status: killed },
      { id: "returned", status: killed },
      { id: "pending", status: "pending" },
    ]);
    expect(before).toMatchObject({ counts: { succeeded: 2, blocked: 1, failed: 1 }, usage: { costUsd: 12 } });
    expect(new Set((await s.runtime.list()).map(({ partOf }) => partOf))).toEqual(new Set(["batch b"]));

    const run = await batches.retry("b", { yes: true, apply: true });
    if (store === "redis") s.startWorker();
    expect(await run.result).toMatchObject({ status: "completed", counts: { succeeded: 7, applied: 7 } });
    const ids = before.rows.map(({ id }) => id);
    expect(s.files()).toEqual({ ...UNTOUCHED, ...Object.fromEntries(ids.map((id) => [`${id}.txt`, `${id}\n`])) });
    expect(Object.fromEntries(ids.map((id) => [id, s.turnsOf(`ROW-${id}`)]))).toEqual({
      ...{ done: [], blocked: [1], mended: [], failed: [0, 1] },
      ...{ killed: [1], returned: [1, 2], pending: [0, 1] },
    });
    const { rows, usage } = await batches.status("b");
    expect([rows.map(({ attempts }) => attempts), usage.costUsd]).toEqual([[1, 1, 2, 1, 1, 2, 1], 20]);
  });

  it("finishes an --apply that was killed between two files", async () => {
    const s = await open(version, `apply-${store}`);
    expect(s.files()).toMatchObject({ ...UNTOUCHED, "a.txt": "AAA\nrow\n" });
    const summary = await (await s.runtime.batches.retry("b")).result;
    expect(summary).toMatchObject({ status: "completed", counts: { applied: 2 } });
    expect([s.files(), s.requests]).toEqual([{ "a.txt": "AAA\nrow\n", "b.txt": "BBB\nrow\n" }, []]);
    await (await s.runtime.batches.undo("b")).result;
    expect(s.files()).toEqual(UNTOUCHED);
  });
}
