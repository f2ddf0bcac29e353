import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { foldTree } from "@troupe/protocol";
import {
  byMark,
  cleanEnv,
  describeWithRedis,
  finish,
  perTurn,
  scratchDir,
  startRedis,
  until,
  use,
} from "@troupe/testkit";
import { expect, it, onTestFinished } from "vitest";
import { toolCallJobs } from "../../workers/src/calls/worker/tool-calls.ts";
import { Broker } from "../../workers/src/redis/broker.ts";
import { startWorker } from "../../workers/src/worker/worker.ts";
import { fanOut, GIT, KEY, read, scene, shell, when, write } from "./scene.ts";

const WORKER_KEY = "sk-the-key-of-a-worker";

/** A scene with a Redis. Commands find a folder to meet in at `$MEET`, and their worker's name in `$WORKER`. */
async function remote(script, options = {}) {
  const redis = await startRedis();
  const meet = scratchDir();
  const s = await scene(script, options);
  async function worker(name = "w1") {
    const home = scratchDir();
    const env = {
      ...cleanEnv(home),
      WORKER: name,
      MEET: meet,
      OPENAI_API_KEY: WORKER_KEY,
      DEPLOY_TOKEN: "the-token-of-a-worker",
      TROUPE_REDIS_URL: redis.url,
    };
    const broker = await Broker.connect(redis.url, { warn: () => {} });
    const running = await startWorker(broker, { concurrency: 2, kinds: [await toolCallJobs({ env, home })] });
    onTestFinished(async () => {
      const waker = broker.client.duplicate();
      await waker.lpush("wake", "").finally(() => waker.disconnect());
      await running.abort().finally(() => broker.close());
    });
    /** All that it sends now waits behind a pop that nothing answers, until the test is over. */
    async function die() {
      const silenced = broker.client.del(`troupe:worker:${running.id}`);
      broker.client.blpop("wake", 0).catch(() => {});
      await silenced;
    }
    return { ...running, broker, die };
  }
  return {
    ...s,
    redis,
    worker,
    start: (more) => s.start({ redis: redis.url, ...more }),
    run: (more) => s.run({ redis: redis.url, ...more }),
    resume: () => s.resume({ redis: redis.url }),
    met: (name) => existsSync(join(meet, name)) && readFileSync(join(meet, name), "utf8"),
    leave: (name, text) => writeFileSync(join(meet, name), text),
    allow: () => writeFileSync(join(meet, "go"), ""),
    warnings: () => s.events.filter(({ type }) => type === "warning").map(({ message }) => message),
  };
}

/** Counts its runs, and waits to be allowed to go on. */
const held = (rest) => shell(`echo x >> "$MEET/ran"; until [ -e "$MEET/go" ]; do sleep 0.02; done; ${rest}`);

describeWithRedis("a tree on workers", () => {
  it("says that it waits for a worker, and can be interrupted meanwhile", async () => {
    const s = await remote(perTurn(write("new.txt", "first\n"), shell("echo $WORKER > new.txt")));
    const run = await s.start();
    await until(() => s.warnings().length > 0);
    expect(s.warnings()).toEqual([expect.stringContaining(`troupe worker --redis ${s.redis.url}`)]);
    run.interrupt();
    expect((await run.result).status).toBe("interrupted");
    const resumed = s.resume();
    await s.worker();
    expect([(await resumed).status, s.read("new.txt")]).toEqual(["completed", "w1\n"]);
  });

  it("runs hooks with the caller, and the worker's next call sees what they changed", async () => {
    const hooks = { PostToolUse: [{ matcher: "Write", hooks: [{ command: 'echo "hook$WORKER" >> new.txt' }] }] };
    const s = await remote(perTurn(write("new.txt", "first\n"), shell("echo $WORKER >> new.txt")), {
      settings: { hooks },
    });
    await s.worker();
    await s.run();
    expect(s.read("new.txt")).toBe("first\nhook\nw1\n");
  });

  it("gives a worker's folder a port, and permissions and links that behave as at home", async () => {
    const s = await remote(
      perTurn(shell('echo "$TROUPE_TASK_ID $PORT $PWD" > link/note; ln -s "$PWD/a.txt" new; cp -p key kept')),
      {
        files: { "v1/x": "x", key: "k" },
      },
    );
    symlinkSync(join(s.workspace, "v1"), join(s.workspace, "link"));
    chmodSync(join(s.workspace, "key"), 0o600);
    await s.worker();
    await s.run();
    expect(s.read("v1/note")).toMatch(new RegExp(`^t \\d{5} ${s.workspace}\n$`));
    expect(readlinkSync(join(s.workspace, "new"))).toBe(join(s.workspace, "a.txt"));
    expect(statSync(join(s.workspace, "kept")).mode & 0o777).toBe(0o600);
  });

  it("gives a parent's worker the ignored files that a child made, but not the user's of the same name", async () => {
    const s = await remote(
      byMark({
        KID: perTurn(shell("echo kid > api.local; echo kid > env.local")),
        OTHER: perTurn(finish()),
        ROOT: perTurn(shell("true"), fanOut("KID", "OTHER"), shell("cat *.local")),
      }),
      { files: { ".gitignore": "*.local\n" } },
    );
    s.write("env.local", "secret\n");
    await s.worker();
    await s.run();
    expect([s.results(2)[0], s.read("env.local")]).toEqual(["Exit code 0.\nkid", "secret\n"]);
  });

  it("reads, mentions and edits a file in the project's encoding", async () => {
    const s = await remote(perTurn(use("edit", { path: "g", old_string: "好", new_string: "好好" })), {
      files: { g: Buffer.from("c4e3bac3", "hex") },
      settings: { encoding: "GBK" },
    });
    await s.worker();
    await s.run({ prompt: "ROOT @/g" });
    expect(s.model.requests[0].prompt).toContain("1 | 你好");
    expect(readFileSync(join(s.workspace, "g"), "hex")).toBe("c4e3bac3bac3");
  });

  it("keeps what the user typed meanwhile, and both sides of a conflict", async () => {
    const lines = (first, last) => `${first}\n2\n3\n4\n5\n${last}\n`;
    const kept = ({ results }) => shell(`cat ${/under (\S+)\.\]/.exec(results[0])[1]}/a.txt`);
    const s = await remote(perTurn(held("echo worker > a.txt; echo worker >> long.txt; rm b.txt"), kept), {
      files: { "long.txt": lines(1, 6) },
    });
    await s.worker();
    const run = await s.start();
    await until(() => s.met("ran"));
    for (const [path, text] of Object.entries({ "a.txt": "user\n", "long.txt": lines("user", 6), "c.txt": "user\n" })) {
      s.write(path, text);
    }
    s.allow();
    await run.result;
    expect(["a.txt", "long.txt", "c.txt"].map(s.read)).toEqual(["user\n", lines("user", "6\nworker"), "user\n"]);
    expect([s.has("b.txt"), s.results(1)[0]]).toEqual([false, "Exit code 0.\nworker"]);
    expect(s.warnings()).toEqual([expect.stringMatching(/clash .*: a\.txt\./)]);

    const [checkpoint, ...others] = foldTree("t", await s.runtime.history("t")).tasks.get("t").checkpoints;
    expect([checkpoint.label, others]).toEqual([expect.stringMatching(/^execute_command echo x/), []]);
  });

  it("reads what the folder holds now", async () => {
    const after = (change, reply) => () => {
      change();
      return reply;
    };
    const s = await remote(
      perTurn(
        read("a.txt"),
        after(() => s.write("a.txt", "typed\n"), read("a.txt")),
        after(() => s.write("c.txt", "needle\n"), use("search_files", { path: ".", regex: "needle" })),
        () => read(join(s.workspace, "c.txt")),
      ),
    );
    await s.worker();
    await s.run();
    expect([1, 2, 3].map((turn) => s.results(turn)[0])).toEqual(
      ["typed", "c.txt", "needle"].map((word) => expect.stringContaining(word)),
    );
  });

  it("sets a worker up once for tasks in a row, and again for a new lockfile", async () => {
    const s = await remote(
      perTurn(use("edit", { file_path: "deps/x", old_string: "set", new_string: "mended" }), shell("git status -s")),
      {
        files: { ".gitignore": "deps\n" },
        settings: { setup: 'echo x >> "$MEET/setups"; mkdir -p deps; echo set > deps/x' },
      },
    );
    await s.worker();
    await s.run();
    expect(s.read("deps/x")).toBe("mended\n");
    s.write("a.txt", "between the tasks\n");
    await s.run({ id: "second", prompt: "SECOND" });
    expect([s.met("setups"), s.results(1, "SECOND")[0]]).toEqual(["x\n", "Exit code 0.\n(no output)"]);
    s.write("package-lock.json", "{}");
    await s.run({ id: "third" });
    expect(s.met("setups")).toBe("x\nx\n");
  });

  it("runs no setup of an untrusted project, and asks for approval before any worker is involved", async () => {
    const files = { ".troupe/config.json": JSON.stringify({ setup: 'echo x > "$MEET/setups"' }) };
    const s = await remote(perTurn(shell("touch made")), { files });
    expect((await s.run({ yes: false })).status).toBe("blocked");
    await s.worker();
    expect([(await s.resume()).status, s.has("made"), s.met("setups")]).toEqual(["completed", true, false]);
  });

  it("spreads children over the workers, and verifies each merge where the child worked", async () => {
    const kid = (n) =>
      perTurn(
        shell(`echo $WORKER > by-${n}.txt; echo x > "$MEET/${n}"`),
        when(() => s.met("1") && s.met("2"), finish()),
      );
    const s = await remote(
      byMark({ ONE: kid(1), TWO: kid(2), ROOT: perTurn(read("a.txt"), fanOut("ONE", "TWO"), shell("cat by-*")) }),
      {
        settings: { verify: 'echo $WORKER >> "$MEET/verified"' },
      },
    );
    await Promise.all([s.worker("w1"), s.worker("w2")]);
    await s.run();
    const sorted = (text) => text.match(/w\d/g).sort();
    expect([sorted(s.results(2)[0]), sorted(s.met("verified"))]).toEqual([
      ["w1", "w2"],
      ["w1", "w2"],
    ]);
  });

  it("runs a root's `verify` on a worker, on the files as they are", async () => {
    const s = await remote(perTurn(write("c.txt", "bad\n"), finish(), write("c.txt", "good\n")));
    await s.worker();
    const { status } = await s.run({ verify: 'echo $WORKER $(cat c.txt) >> "$MEET/verified"; grep good c.txt' });
    expect([status, s.met("verified")]).toEqual(["completed", "w1 bad\nw1 good\n"]);
  });

  it("brings home what a background command wrote", async () => {
    const late =
      '(until [ -e "$MEET/go" ]; do sleep 0.02; done; echo late > late.txt; echo x > "$MEET/wrote"; sleep 600)';
    const s = await remote(
      perTurn(use("execute_command", { command: late, timeout: 0.01 }), () => {
        s.allow();
        return when(() => s.met("wrote"), finish())();
      }),
    );
    await s.worker();
    await s.run();
    expect(s.read("late.txt")).toBe("late\n");
  });

  it("lets a draining worker finish, then moves, and tells the model", async () => {
    const s = await remote(perTurn(held("echo $WORKER > by.txt"), shell("echo $WORKER >> by.txt")));
    const first = await s.worker("w1");
    const run = await s.start();
    await until(() => s.met("ran"));
    const drained = first.drain();
    await s.worker("w2");
    s.allow();
    await Promise.all([drained, run.result]);
    expect([s.met("ran"), s.read("by.txt")]).toEqual(["x\n", "w1\nw2\n"]);
    expect(s.results(1)[0]).toContain("moved to another worker");
  });

  it("tries a read again elsewhere when its worker has died", async () => {
    const s = await remote(
      perTurn(shell("echo $WORKER > by.txt"), async () => {
        await first.die();
        await s.worker("w2");
        return read("by.txt");
      }),
    );
    const first = await s.worker("w1");
    await s.run();
    expect(s.results(1)[0]).toMatch(/1 \| w1\n.*moved to another worker/s);
  });

  it("keeps a child's commits and stash when its worker dies, and its git discards no sibling's work", async () => {
    const elsewhere = async () => {
      await first.die();
      await s.worker("w2");
      return shell("echo both > b.txt; git clean -fd; git stash pop");
    };
    const s = await remote(
      byMark({
        ONE: perTurn(shell("echo one | tee b.txt one.txt")),
        TWO: perTurn(
          shell(`echo two > b.txt; ${GIT} commit -am Two; echo aside > a.txt; ${GIT} stash`),
          when(() => s.sawEvent("task.ended", "t.1"), finish()),
          shell("git stash apply; git stash drop"),
          finish(),
          shell(`echo again >> a.txt; git clean -fd; ${GIT} stash -- a.txt`),
          elsewhere,
        ),
        ROOT: perTurn(fanOut("ONE", "TWO")),
      }),
    );
    const first = await s.worker("w1");
    await s.run();
    expect(s.results(1, "TWO")[0]).toContain("refs/stash");
    expect(["a.txt", "b.txt", "one.txt"].map(s.read)).toEqual(["aside\nagain\n", "both\n", "one\n"]);
    expect(s.results(0)[1]).toMatch(/commits\.patch:\n- Two/);
  });

  it("leaves the user's side of a conflict that can have no markers", async () => {
    const s = await remote(perTurn(held("rm a.txt; mkdir new; echo worker | tee new/x b.txt ok.txt")));
    await s.worker();
    const run = await s.start();
    await until(() => s.met("ran"));
    s.write("a.txt", "user\n");
    s.write("new", "user\n");
    rmSync(join(s.workspace, "b.txt"));
    s.allow();
    await run.result;
    expect(readdirSync(s.workspace).sort()).toEqual([".git", "a.txt", "new", "ok.txt"]);
    expect([s.read("a.txt"), s.read("new")]).toEqual(["user\n", "user\n"]);
    const kept = /under (\S+)\.\]/.exec(s.results(0)[0])[1];
    expect(readdirSync(kept, { recursive: true }).sort()).toEqual(["b.txt", "new", "new/x"]);
  });

  it("loses nothing when Redis restarts during a command", async () => {
    const s = await remote(perTurn(held('echo done > out.txt; echo x > "$MEET/ended"'), read("out.txt")));
    await s.worker();
    const run = await s.start();
    await until(() => s.met("ran"));
    await s.redis.stop();
    s.allow();
    await until(() => s.met("ended"));
    await s.redis.restart();
    expect([(await run.result).status, s.met("ran"), s.read("out.txt")]).toEqual(["completed", "x\n", "done\n"]);
  });

  it("can be interrupted while Redis is away, and gets the command's real result on resume", async () => {
    const s = await remote(perTurn(held("echo done | tee out.txt")));
    await s.worker();
    const run = await s.start();
    await until(() => s.met("ran"));
    await s.redis.stop();
    await until(() => s.warnings().length > 0);
    run.interrupt();
    expect((await run.result).status).toBe("interrupted");
    await s.redis.restart();
    const resumed = s.resume();
    s.allow();
    await resumed;
    expect([s.met("ran"), s.read("out.txt"), s.results(0)[0]]).toEqual(["x\n", "done\n", "Exit code 0.\ndone"]);
  });

  it("keeps hidden, untracked files at home, and never takes them for deleted", async () => {
    const script = byMark({
      ROOT: perTurn(
        shell("ls keys; touch made.pem; rm -r keys"),
        shell("ls | grep made > seen.txt"),
        fanOut("CHILD", "IDLE"),
      ),
      IDLE: finish(),
      CHILD: perTurn(shell("ls -R; echo x > child.txt")),
    });
    const s = await remote(script, { files: { ".rooignore": "*.pem\n", "pkg/keys/tracked.pem": "T\n" } });
    s.write("pkg/keys/private.pem", "PRIVATE\n");
    await s.worker();
    await s.run({ workspace: join(s.workspace, "pkg") });
    expect(s.results(0)[0]).toBe("Exit code 0.\ntracked.pem");
    expect(s.results(0, "CHILD")[0]).toMatch(/^Exit code 0(?!.*private)/s);
    expect(["keys/private.pem", "seen.txt", "child.txt"].map((path) => s.read(`pkg/${path}`))).toEqual([
      "PRIVATE\n",
      "made.pem\n",
      "x\n",
    ]);
    expect(s.has("pkg/keys/tracked.pem")).toBe(false);
  });

  it("sends a hidden, tracked file only as git has it, unless it is a lockfile", async () => {
    const files = { ".rooignore": "*.json\n", "same.json": "1\n", "keys.json": "2\n", "package-lock.json": "3\n" };
    const s = await remote(perTurn(shell("cat $(ls | grep json); touch new.txt")), { files });
    s.write("keys.json", "PRIVATE\n");
    s.write("package-lock.json", "4\n");
    await s.worker();
    await s.run();
    expect([s.results(0)[0], s.read("keys.json")]).toEqual(["Exit code 0.\n4\n1", "PRIVATE\n"]);
  });

  it("brings home the ignored files that a command made, and neither sends nor replaces the user's", async () => {
    const script = perTurn(shell("echo worker | tee .env > out.gen; touch x.gen"), shell("cat .env; rm x.gen"));
    const s = await remote(script, { files: { ".gitignore": ".env\n*.gen\n" } });
    s.write(".env", "SECRET\n");
    await s.worker();
    await s.run();
    expect([s.read(".env"), s.read("out.gen"), s.has("x.gen")]).toEqual(["SECRET\n", "worker\n", false]);
    expect(s.results(1)[0]).toBe("Exit code 0.\nworker");
    expect(s.warnings().join()).toContain("/kept/");
  });

  it("masks a worker's own token, also in pieces, and writes that mask into no file", async () => {
    const inPieces = 'printf %.10s "$DEPLOY_TOKEN"; sleep 0.1; echo "$DEPLOY_TOKEN" | cut -c11-';
    const s = await remote(perTurn(shell(inPieces), write("new.env", "[DEPLOY_TOKEN]")));
    await s.worker();
    await s.run();
    expect([s.results(0)[0], s.has("new.env")]).toEqual(["Exit code 0.\n[DEPLOY_TOKEN]", false]);
    expect(JSON.stringify(s.events)).not.toMatch(/the-token|of-a-worker/);
  });

  it("sends no provider key through Redis, and gives commands neither keys nor the Redis URL", async () => {
    const s = await remote(perTurn(shell(`env | grep -c -e API_KEY -e REDIS; cat "$MEET/keys" # ${KEY}`)));
    const { broker } = await s.worker();
    const traffic = [];
    const monitor = await broker.client.monitor();
    monitor.on("monitor", (_, args) => traffic.push(...args));
    s.leave("keys", WORKER_KEY);
    await s.run();
    await until(() => traffic.includes("left"));
    monitor.disconnect();
    expect(s.results(0)[0]).toBe("Exit code 0.\n0\n[OPENAI_API_KEY]");
    expect(traffic.filter((text) => text.includes(KEY) || text.includes(WORKER_KEY))).toEqual([]);
  });
});
