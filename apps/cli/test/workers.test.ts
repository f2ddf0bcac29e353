import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWithRedis, freePort, perTurn, scratchDir, serving, startRedis, until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { JSON_OUTPUT, stage } from "./harness.ts";

const PASSWORD = "s3cret-word";
const cliEnv = { PATH: process.env.PATH, REDISCLI_AUTH: PASSWORD };
const shell = (command: string) => use("execute_command", { command });
const held = (rest: string) => shell(`echo x >> $MEET/ran; until [ -e $MEET/go ]; do sleep 0.02; done; ${rest}`);

const lacks = (program: string, ...args: string[]) => {
  const missing = spawnSync(program, args).status !== 0 && !process.env.CI;
  if (missing) console.warn(`SKIPPED: a test of workers needs ${program}.`);
  return missing;
};

async function remote(script, config = {}) {
  const redis = await startRedis({ requirepass: PASSWORD, ...config });
  const url = `redis://:${PASSWORD}@127.0.0.1:${redis.port}`;
  const s = await stage(script);
  const meet = scratchDir();
  async function worker(name: string, more = {}) {
    const env = { TROUPE_HOME: scratchDir(), TROUPE_REDIS_URL: url, WORKER: name, MEET: meet, ...more };
    const started = s.start(["worker", "--concurrency", "2"], { env });
    await until(() => started.output.stdout.includes("ready"));
    return started;
  }
  return {
    ...s,
    url,
    worker,
    run: (...args: string[]) => s.start(["run", "go", "--id", "t", "--redis", url, ...args]),
    async gc(...args: string[]) {
      const { json } = await s.troupe("gc", ...args, "--redis", url, ...JSON_OUTPUT);
      return json.map(({ outcome, kind }) => `${outcome} ${kind}`);
    },
    keys: () => String(execFileSync("redis-cli", ["-p", `${redis.port}`, "keys", "*"], { env: cliEnv })),
    ran: () => existsSync(join(meet, "ran")) && readFileSync(join(meet, "ran"), "utf8"),
    allow: () => writeFileSync(join(meet, "go"), ""),
    result: (turn: number) => s.model.requests.findLast((request) => request.turn === turn + 1).results[0],
  };
}

describeWithRedis("troupe with workers", () => {
  it("resumes a killed caller with the result of its command, which ran once", async () => {
    const s = await remote(perTurn(held("echo done | tee out.txt")));
    const worker = await s.worker("w1");
    const run = s.run("--yes");
    await until(s.ran);
    run.child.kill("SIGKILL");
    await until(async () =>
      /1\/2 +\S+ +t: execute_command echo x/.test((await s.troupe("workers", "--redis", s.url)).stdout),
    );

    // Draining, the worker still finishes the command, and leaves its result in Redis.
    worker.child.kill("SIGTERM");
    s.allow();
    expect(await worker.exited).toMatchObject({ code: 0, stdout: expect.not.stringContaining(PASSWORD) });
    expect((await s.troupe("workers", "--redis", s.url, ...JSON_OUTPUT)).json).toEqual([]);
    expect(await s.gc()).toEqual(["kept run"]);
    expect((await s.troupe("resume", "t", "--redis", s.url)).code).toBe(0);
    expect(await s.gc()).toEqual(["removed run"]);
    expect([s.ran(), s.read("out.txt"), s.result(0)]).toEqual(["x\n", "done\n", "Exit code 0.\ndone"]);
  });

  it("goes on without a worker that has stopped, and takes nothing from it when it wakes", async () => {
    const s = await remote(perTurn(held("echo stale > stale.txt"), shell("echo $WORKER > by.txt")));
    const first = await s.worker("w1");
    const run = s.run("--yes");
    await until(s.ran);
    first.child.kill("SIGSTOP");
    expect(await s.gc("--force")).toEqual(["kept run"]);
    await s.worker("w2");
    await until(() => s.model.requests.length > 1);
    expect(await s.gc()).toContain("removed queue");
    s.allow();
    first.child.kill("SIGCONT");
    expect((await run.exited).code).toBe(0);
    expect(s.result(0)).toContain("outcome is unknown");
    expect([s.ran(), s.has("stale.txt"), s.has("by.txt")]).toEqual(["x\n", false, true]);
  });

  it("clears a batch from Redis only by name or by age, with its journals and snapshots", async () => {
    const s = await remote(perTurn(shell("echo x > x.txt")));
    await s.worker("w1");
    writeFileSync(join(s.workspace, "rows.jsonl"), '{"prompt":"one"}\n{"prompt":"two"}\n');
    expect((await s.troupe("batch", "rows.jsonl", "--id", "b", "--yes", "--redis", s.url)).code).toBe(0);
    expect(await s.gc("--older-than", "1d")).toEqual(["kept batch"]);
    expect(await s.gc("b", "--dry-run")).toEqual(["removed batch"]);
    expect(s.keys()).toMatch(/:events:/);
    expect(await s.gc("--older-than", "0m")).toEqual(["removed batch"]);
    expect(s.keys()).not.toMatch(/troupe:(batch|tree|events|snapshot|owne)/);
  });

  it("prints no password, whether it is blocked or cannot connect", async () => {
    const s = await remote(perTurn(shell("true")));
    const blocked = await s.run().exited;
    const wrong = await s.troupe("run", "go", "--redis", s.url.replace(PASSWORD, `${PASSWORD}s`));
    expect([blocked.code, wrong.code]).toEqual([3, 2]);
    expect(blocked.stderr).toMatch(/resume t .*--redis \W?redis:\/\/:PASSWORD@/);
    expect(blocked.stderr + wrong.stderr).not.toContain(PASSWORD);
    expect((await s.troupe("list", ...JSON_OUTPUT)).json).toHaveLength(1);
  });

  it.skipIf(lacks("openssl", "version"))("works over TLS, with a certificate that it trusts", async () => {
    const [cwd, port] = [scratchDir(), await freePort()];
    const args = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert";
    execFileSync("openssl", [...args.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"], { cwd, stdio: "ignore" });
    const files = { "tls-cert-file": join(cwd, "cert"), "tls-key-file": join(cwd, "key") };
    const s = await remote(perTurn(shell("echo $WORKER")), { "tls-port": port, "tls-auth-clients": "no", ...files });
    const url = `rediss://:${PASSWORD}@127.0.0.1:${port}`;
    expect(await s.troupe("workers", "--redis", url)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching("self.signed"),
    });

    const env = { TROUPE_REDIS_URL: url, NODE_EXTRA_CA_CERTS: join(cwd, "cert") };
    await s.worker("w1", env);
    await s.start(["run", "go", "--yes"], { env }).exited;
    expect(s.result(0)).toBe("Exit code 0.\nw1");
  });

  it.skipIf(lacks("bwrap", "--ro-bind", "/", "/", "true"))("has the worker confine a sandboxed command", async () => {
    const [open, closed] = [await serving(), await serving()];
    const s = await remote(perTurn(shell(`touch inside; echo x > $MEET/ran; curl -s ${open.url} ${closed.url}`)));
    await s.worker("w1");
    await s.run("--yes", "--sandbox", "--allow-host", open.host).exited;
    expect([s.has("inside"), s.ran(), open.seen]).toEqual([true, false, ["/"]]);
    expect(s.result(0)).toContain(`The sandbox does not reach ${closed.host}.`);
  });
});
