// Work that a release leaves unfinished: what the model says in each case, and how the release's CLI gets there.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  byMark,
  cleanEnv,
  finish,
  git,
  perTurn,
  scratchDir,
  startModel,
  startRedis,
  until,
  use,
} from "@troupe/testkit";
import { onTestFinished } from "vitest";
import { costing, PRICED } from "../batch-scene.ts";
import { fanOut, KEY, refusal, shell, subtask, when, write } from "../scene.ts";
import { ARCHIVED_HOST, pack } from "./archive.ts";

/** Commands append, so one that is repeated shows in the files. */
const append = (text, ...files) => shell(files.map((file) => `echo ${text} >> ${file}`).join("; "));

/** `killedAt` marks a request that the release never gets an answer to. */
export const scriptOf = ({ isRelease = false, killedAt = (reply) => reply, hasLanded = () => true } = {}) =>
  costing(
    byMark({
      "ASKS-TO-EDIT": perTurn(write("a.txt", "approved\n")),
      "ASKS-TO-RUN": perTurn(append("ran", "b.txt")),
      "PARENT-OF-ASKING": perTurn(fanOut("ASKS-TO-EDIT", "ASKS-TO-RUN")),

      "CHANGES-BOTH": perTurn(append("child", "a.txt", "b.txt")),
      "PARENT-OF-MERGING": perTurn(fanOut("CHANGES-BOTH", "IDLE")),
      IDLE: finish(),

      FIRST: perTurn(write("a.txt", "one\n")),
      SECOND: perTurn(
        shell("echo two > a.txt; echo two >> b.txt"),
        when(hasLanded, finish()),
        killedAt(shell("grep -c '^<<<<<<<' a.txt > markers.txt; echo both > a.txt")),
      ),
      "PARENT-OF-CONFLICT": perTurn(fanOut("FIRST", "SECOND")),

      FAILS: perTurn(append("kept", "work.txt"), (request) =>
        request.raw.includes("Go on.") ? append("more", "work.txt") : refusal(400, "Broken."),
      ),
      "PARENT-OF-FAILED": perTurn(
        fanOut("FAILS", "IDLE"),
        use("ask_followup_question", { question: "Try again?", follow_up: [] }),
        { calls: [subtask("Go on.", { task_id: "t.1" })] },
      ),

      "ROW-done": perTurn(append("done", "done.txt")),
      "ROW-blocked": perTurn(write("blocked.txt", "blocked\n")),
      "ROW-mended": perTurn(finish(), append("mended", "mended.txt")),
      "ROW-failed": isRelease ? finish() : perTurn(append("failed", "failed.txt")),
      "ROW-killed": perTurn(append("killed", "killed.txt"), killedAt(finish())),
      "ROW-returned": perTurn(finish(), killedAt(append("returned", "returned.txt"))),
      "ROW-pending": perTurn(append("pending", "pending.txt")),
      "ROW-a": perTurn(append("row", "a.txt")),
      "ROW-b": perTurn(append("row", "b.txt")),
    }),
  );

/** Loaded before the CLI. It hides the machine's name, and can kill the process just after it has replaced a file. */
const PRELOAD = `
const [fs, os] = [require("node:fs"), require("node:os")];
os.hostname = () => "${ARCHIVED_HOST}";
const { renameSync } = fs;
fs.renameSync = (from, to) => {
  renameSync(from, to);
  if (String(to) === process.env.KILL_AFTER) process.kill(process.pid, "SIGKILL");
};
require("node:module").syncBuiltinESMExports();`;

const halfDoneBatch = async (release) => {
  const flags = ["--allow", "command", "--verify", "test -e {{id}}.txt", "--attempts", "2", "--concurrency", "2"];
  await release.batch(["failed"], flags).exited;
  release.batch(["done", "blocked", "mended", "failed", "killed", "returned", "pending"], flags);
  await release.killWhenWaiting(2);
};

const killedInApply = (release) => release.batch(["a", "b"], ["--yes", "--apply"], release.killAfter("a.txt")).exited;

const CASES = {
  approval: (release) => release.run("PARENT-OF-ASKING").exited,
  async decided(release) {
    await release.run("ASKS-TO-EDIT").exited;
    await release.troupe(["approve", "t"]).exited;
  },
  merge: (release) => release.run("PARENT-OF-MERGING", ["--yes"], release.killAfter("a.txt")).exited,
  async conflict(release) {
    release.run("PARENT-OF-CONFLICT", ["--yes"]);
    await release.killWhenWaiting(1);
  },
  "failed-child": (release) => release.run("PARENT-OF-FAILED", ["--yes"]).exited,
  "batch-sqlite": halfDoneBatch,
  "batch-redis": halfDoneBatch,
  "apply-sqlite": killedInApply,
  "apply-redis": killedInApply,
};

/** Has the CLI at `bin` leave the case unfinished, and archives what it stored. */
export async function writeArchive(archive: string, name: keyof typeof CASES, bin: string): Promise<void> {
  const root = scratchDir({
    ...{ "workspace/a.txt": "AAA\n", "workspace/b.txt": "BBB\n" },
    ...{ "home/config.json": JSON.stringify(PRICED), "preload.cjs": PRELOAD },
  });
  const workspace = join(root, "workspace");
  git(workspace, "init", "--quiet", "--template=", "--initial-branch=main");
  git(workspace, "add", "--all");
  git(workspace, "commit", "--quiet", "--message=Start");

  let waiting = 0;
  const killedAt = () => () => new Promise(() => waiting++);
  const hasLanded = () => git(workspace, "diff", "a.txt") !== "";
  const model = await startModel(scriptOf({ isRelease: true, killedAt, hasLanded }));
  const redisUrl = name.endsWith("redis") ? (await startRedis()).url : undefined;
  const kills = [];
  const killAll = () => Promise.all(kills.map((kill) => kill()));
  onTestFinished(killAll);

  function troupe(args, more = {}) {
    const own = { TROUPE_HOME: join(root, "home"), TROUPE_REDIS_URL: redisUrl, ANTHROPIC_API_KEY: KEY };
    const options = { cwd: workspace, env: { ...cleanEnv(root), ...own, ...more }, stdio: ["ignore", 1, 2] };
    const child = spawn(process.execPath, ["--require", join(root, "preload.cjs"), bin, ...args], options);
    const exited = once(child, "exit");
    kills.push(() => child.kill("SIGKILL") && exited);
    return { exited };
  }
  const modelFlags = ["--provider", "anthropic", "--model", "scripted", "--base-url", model.url];

  if (redisUrl) {
    mkdirSync(join(root, "worker"));
    troupe(["worker", "--concurrency", "2"], { TROUPE_HOME: join(root, "worker") });
  }
  await CASES[name]({
    troupe,
    run: (prompt, flags = [], env = {}) => troupe(["run", prompt, "--id", "t", ...modelFlags, ...flags], env),
    batch(ids, flags, env = {}) {
      const file = join(root, "rows.json");
      writeFileSync(file, JSON.stringify(ids.map((id) => ({ id, prompt: `ROW-${id}` }))));
      return troupe(["batch", file, "--id", "b", ...modelFlags, ...flags], env);
    },
    killAfter: (file) => ({ KILL_AFTER: join(workspace, file) }),
    killWhenWaiting: (requests) => until(() => waiting === requests).then(killAll),
  });
  await killAll();
  await pack(archive, { root, modelUrl: model.url, redisUrl });
}
