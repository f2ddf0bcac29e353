import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  cleanEnv,
  describeWithRedis,
  finish,
  git,
  perTurn,
  scratchDir,
  startOrigin,
  startRedis,
  until,
} from "@troupe/testkit";
import { serve } from "@troupe/workers";
import { expect, it, onTestFinished } from "vitest";
import { createRuntime } from "../src/index.ts";
import { batchScene, rowOf } from "./batch-scene.ts";
import { GIT, KEY, shell, when, write } from "./scene.ts";

/** The caller has no key, and each worker has a home of its own. */
async function queuedScene(script, options) {
  const { url } = await startRedis();
  const s = await batchScene(script, options);

  async function connect(env = cleanEnv(scratchDir())) {
    const runtime = await createRuntime({ env, redis: { url } });
    onTestFinished(() => runtime.close());
    return runtime;
  }
  async function worker(name, more = {}) {
    const home = scratchDir();
    const env = { ...cleanEnv(home), TROUPE_HOME: home, ANTHROPIC_API_KEY: KEY, TEAM_KEY: KEY, WORKER: name, ...more };
    const running = await serve({ env, redis: url, concurrency: 4, warn() {} });
    let left = false;
    const leave = (how) => () => {
      left = true;
      return running[how]().then(running.drain);
    };
    onTestFinished(() => (left ? undefined : leave("abort")()));
    return { home, drain: leave("drain") };
  }

  const caller = await connect({ ...s.env, ANTHROPIC_API_KEY: undefined });
  return { ...s, caller, connect, worker, start: (rows, more) => s.start(rows, more, caller) };
}

describeWithRedis("a queued batch", () => {
  it("has workers take an answered row up again, while its batch is detached", async () => {
    let isDone = false;
    const slow = when(() => isDone, finish());
    const s = await queuedScene(perTurn((request) => (rowOf(request) === "asks" ? write("b.txt", "B\n") : slow())));
    await s.worker("w1");
    await (await s.start(["asks", "slow"], { yes: false, detach: true })).result;
    const person = await s.connect();
    const asking = async () => (await s.rows(person))[0];
    const { waiting } = await until(() => asking().then((row) => row.status === "blocked" && row));
    const { taskId, callId } = waiting[0];
    const decide = (type) => person.openSession(taskId).decide({ taskId, callId, decision: { type } });
    await decide("approve");
    await expect(decide("deny")).rejects.toThrow("too late");
    await until(async () => (await asking()).status === "completed");
    isDone = true;
    expect((await asking()).changes.files).toBe(1);
  });

  it("pushes the commits that rows made on a worker, stacked, and without the user's uncommitted work", async () => {
    const commit = (id) => shell(`cat a.txt > ${id}.txt; git add -A; ${GIT} commit -qm ${id}`);
    const s = await queuedScene(perTurn((request) => commit(rowOf(request))));
    const origin = startOrigin();
    origin.addTo(s.workspace);
    s.write("a.txt", "MINE");
    await s.worker("w1");
    const rows = ["one", { id: "two", prompt: "ROW-two", needs: "one" }];
    expect(await (await s.start(rows, { branch: "fix/{{id}}", push: true })).result).toMatchObject({ error: null });
    expect(git(origin.path, "log", "--format=%s", "main..fix/two")).toBe("two\none\n");
    expect(git(origin.path, "show", "fix/two:two.txt")).toBe("AAA\n");
  });

  it("sends a worker no hidden, untracked file, and does not delete it when rows are applied", async () => {
    const script = perTurn(shell('find "$TROUPE_HOME" -name "*.pem" -exec cat {} + | sort -u > seen.txt'));
    const s = await queuedScene(script, { files: { ".rooignore": "*.pem\n", "tracked.pem": "TRACKED\n" } });
    s.write("private.pem", "PRIVATE\n");
    await s.worker("w1");
    expect(await (await s.start(["one"], { apply: true })).result).toMatchObject({ counts: { applied: 1 } });
    expect([s.read("seen.txt"), s.read("private.pem")]).toEqual(["TRACKED\n", "PRIVATE\n"]);
  });

  it("keeps an interrupted row's oversize ignored files on its worker, even once that has left", async () => {
    const script = perTurn(shell("truncate -s 65M big.db"), shell("sleep 600"));
    const s = await queuedScene(script, { files: { ".gitignore": "*.db\n" } });
    const worker = await s.worker("w1");
    const run = await s.start(["one"]);
    await until(() => s.model.requests.length === 2);
    run.interrupt();
    expect((await run.result).status).toBe("interrupted");
    await worker.drain();
    const left = readdirSync(join(worker.home, "rows"), { recursive: true, withFileTypes: true });
    expect(left.filter((entry) => entry.isFile()).map(({ name }) => name)).toEqual(["big.db"]);
  });

  it("keeps to its limits across workers, which follow the caller's settings and trust", async () => {
    let [running, peak] = [0, 0];
    const script = perTurn(
      async (request) => {
        peak = Math.max(peak, ++running);
        await until(() => peak >= 2);
        return shell(`cat built/mark > ${rowOf(request)}.txt`);
      },
      shell("rm a.txt"),
      () => --running >= 0 && finish(),
    );
    const files = {
      ".gitignore": "built",
      ".troupe/config.json": '{"setup": "mkdir -p built; echo set > built/mark"}',
    };
    const s = await queuedScene(script, { files, settings: { denyCommands: ["rm"] } });
    await Promise.all([s.worker("w1"), s.worker("w2")]);
    const ids = ["one", "two", "three", "four"];
    const run = await s.start([...ids, "bad"], { concurrency: 2, trust: true, apply: true, verify: "! ls bad.txt" });

    expect(await run.result).toMatchObject({ status: "failed", counts: { applied: 4, failed: 1 } });
    expect(await s.caller.show((await s.rows(s.caller))[4].taskId)).toMatchObject({ status: "failed" });
    expect([peak, s.has("a.txt"), ...ids.map((id) => s.read(`${id}.txt`))]).toEqual([
      2,
      true,
      ...ids.map(() => "set\n"),
    ]);
  });

  it("spaces out the requests of all workers, and a cancel reaches a row that waits its turn", async () => {
    const s = await queuedScene(() => finish());
    await Promise.all([s.worker("w1"), s.worker("w2")]);
    const run = await s.start(["one", "two"], { requestsPerMinute: 0.1 });
    const isHeldBack = async ({ status, taskId }) =>
      status === "running" && (await s.caller.history(taskId).catch(() => [])).at(-1)?.state === "requesting.queued";
    await until(async () => {
      const { rows, counts } = await s.caller.batches.status("b");
      return counts.succeeded === 1 && (await Promise.all(rows.map(isHeldBack))).includes(true);
    });
    await s.caller.batches.cancel("b");
    expect(await run.result).toMatchObject({ status: "interrupted", counts: { succeeded: 1, waiting: 1 } });
    expect(s.model.requests).toHaveLength(1);
  });

  it("goes on detached, and a draining worker hands its row to another mid-task, stash and all", async () => {
    let draining: Promise<void> | undefined;
    let firstFolder = "";
    const script = perTurn(
      (request) => {
        firstFolder = /Workspace: (\S+)/.exec(request.prompt)[1];
        return when(() => draining !== undefined, shell(`echo $WORKER >> by.txt; ${GIT} stash -u`))();
      },
      shell("git stash pop; echo $WORKER >> by.txt"),
      () => write(join(firstFolder, "moved.txt"), "found\n"),
    );
    const s = await queuedScene(script);
    const first = await s.worker("w1");
    expect(await (await s.start(["one"], { detach: true })).result).toMatchObject({
      status: "running",
      state: "detached",
    });
    await s.caller.close();
    await until(() => firstFolder);
    draining = first.drain();
    await draining;
    expect(readdirSync(join(first.home, "rows"))).toEqual([]);

    await s.worker("w2");
    const elsewhere = await s.connect();
    await until(async () => (await elsewhere.batches.status("b")).status === "completed");
    await elsewhere.batches.report("b", s.folder);
    const { patch, taskId } = JSON.parse(s.log("results.jsonl")[0]);
    expect(readFileSync(join(s.folder, patch), "utf8")).toMatch(/\+w1\n\+w2\n.*b\/moved.txt/s);
    expect(await elsewhere.show(taskId)).toMatchObject({ status: "completed", usage: { requests: 4 } });
  });

  it("starts rows after those they need with no caller, sends a conflict back to a worker, and undoes it", async () => {
    const first = (request) =>
      rowOf(request) === "after" ? shell("cp a.txt after.txt") : write("a.txt", `${rowOf(request)}\n`);
    const resolve = shell('grep -q "^<<<" a.txt && find "$TROUPE_HOME" -name "*.pem" > a.txt && echo both >> a.txt');
    const script = (request) =>
      rowOf(request) === "stuck" ? new Promise(() => {}) : perTurn(first, finish(), resolve)(request);
    const s = await queuedScene(script, { files: { ".rooignore": "*.pem\n" } });
    s.write("private.pem", "PRIVATE\n");
    const { batches } = s.caller;
    await (await s.start([{ id: "after", prompt: "ROW-after", needs: "one" }, "one", "two", "stuck"], { detach: true }))
      .result;
    await Promise.all([s.worker("w1"), s.worker("w2")]);
    await until(async () => (await batches.status("b")).counts.succeeded === 3);
    await expect(batches.apply("b")).rejects.toThrow("is running");
    await batches.cancel("b", { only: ["stuck"] });
    await until(async () => (await batches.status("b")).status === "interrupted");

    expect(await (await batches.apply("b")).result).toMatchObject({ status: "completed", counts: { applied: 3 } });
    expect([s.read("a.txt"), s.read("after.txt"), s.read("private.pem")]).toEqual(["both\n", "one\n", "PRIVATE\n"]);
    expect(await (await batches.undo("b")).result).toMatchObject({ status: "completed" });
    expect([s.read("a.txt"), s.has("after.txt")]).toEqual(["AAA\n", false]);
  });

  it("says what it waits for, is cancelled from elsewhere, and pauses at a worker with no key", async () => {
    const s = await queuedScene(() => finish());
    const run = await s.start(["one", "two"], { apiKeyEnv: "TEAM_KEY" });
    const warnings = [];
    run.events$.subscribe((event) => event.type === "warning" && warnings.push(event.message));
    await until(() => warnings.some((warning) => warning.startsWith("Waiting for a worker.")));
    const { batches } = await s.connect();
    await batches.cancel("b");
    expect(await run.result).toMatchObject({ status: "interrupted", counts: { waiting: 2 } });

    const keyless = await s.worker("w1", { TEAM_KEY: undefined });
    const paused = await (await batches.retry("b")).result;
    expect(paused).toMatchObject({ status: "paused", error: expect.stringContaining("TEAM_KEY") });
    await Promise.all([keyless.drain(), s.worker("w2")]);
    expect(await (await batches.retry("b")).result).toMatchObject({ status: "completed" });
  });
});
