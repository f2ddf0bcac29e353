import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { byMark, call, finish, git, perTurn, startOrigin, until, use } from "@troupe/testkit";
import fc from "fast-check";
import { expect, it } from "vitest";
import { JSON_OUTPUT, stage } from "./harness.ts";

/** `npm run kills` asks for 200. */
const KILLS = Number(process.env.KILLS ?? 3);
const NAMES = ["one", "two", "three"];
const SHARED = NAMES.map((name) => `${name}: to do\n\n\n\n`).join("");

const subtasks = (...messages) => ({ calls: messages.map((message) => call("new_task", { mode: "code", message })) });
const held = (...messages) => ({
  calls: messages.map((message) => call("new_task", { mode: "code", message, hold: true })),
});
const review = (...decisions) => ({
  calls: decisions.map((decision, at) => call("review_task", { task_id: `t.2.${at + 1}`, decision })),
});
const worker = (name) =>
  perTurn(
    use("edit", { file_path: "shared.txt", old_string: `${name}: to do`, new_string: `${name}: done` }),
    use("execute_command", { command: `echo ${name} >> ${name}.log` }),
    use("write_to_file", { path: `out/${name}.txt`, content: `${name}\n` }),
    finish(`${name} is done`),
  );
const script = byMark({
  ...Object.fromEntries(NAMES.map((name) => [`WORK ${name}`, worker(name)])),
  DRAFT: perTurn(use("write_to_file", { path: "draft.txt", content: "to be discarded\n" })),
  MIDDLE: perTurn(held("WORK two", "WORK three", "DRAFT"), review("accept", "accept", "discard")),
  ROOT: perTurn(subtasks("WORK one", "MIDDLE"), use("execute_command", { command: "echo root >> root.log" })),
});

const EXPECTED = {
  "shared.txt": SHARED.replaceAll("to do", "done"),
  ...Object.fromEntries([...NAMES, "root"].map((name) => [`${name}.log`, `${name}\n`])),
  ...Object.fromEntries(NAMES.map((name) => [`out/${name}.txt`, `${name}\n`])),
};

const filesOf = (s) =>
  Object.fromEntries(
    readdirSync(s.workspace, { recursive: true })
      .filter((path) => !/^(\.git(\/|$)|out$)/.test(path))
      .map((path) => [path, s.read(path)]),
  );

/** The logs of the commands whose outcome the model was told is unknown. Those may or may not have run. */
const interruptedLogs = ({ requests }) =>
  requests
    .filter(({ results }) => /outcome is unknown/.test(results[0]))
    .map(({ messages }) => /\S+\.log/.exec(messages.at(-2).calls[0].args.command)[0]);

const nthRequest = (nth) => (requests) => requests.length >= nth;
const workIsHeld = (requests) => requests.some(({ results }) => results.length === 3);

/** Kills the run once its requests have got so far and a further moment has passed, and resumes it. False if it had ended. */
async function killAndResume([isReached, delayMs]) {
  const s = await stage(script, { "shared.txt": SHARED });
  const run = s.start(["run", "ROOT", "--id", "t", "--yes"]);
  await until(() => isReached(s.model.requests));
  await sleep(delayMs);
  run.child.kill("SIGKILL");
  const { code } = await run.exited;

  const resumed = await s.troupe("resume", "t", "--yes", ...JSON_OUTPUT);
  expect(resumed.json).toMatchObject({
    status: "completed",
    children: [{ status: "completed" }, { status: "completed" }],
  });
  expect(resumed.json.children[1].children.map(({ status }) => status)).toEqual([
    "completed",
    "completed",
    "cancelled",
  ]);
  expect((await s.troupe("diff", "t.2.3")).stdout).toContain("+to be discarded");
  const files = filesOf(s);
  for (const log of interruptedLogs(s.model)) files[log] ??= EXPECTED[log];
  expect(files).toEqual(EXPECTED);
  return code === null;
}

it(`ends with an undisturbed run's files after each of ${KILLS} kills`, { timeout: 0 }, async () => {
  const moments = fc.sample(fc.noBias(fc.tuple(fc.integer({ min: 1, max: 19 }).map(nthRequest), fc.nat(120))), {
    seed: 1,
    numRuns: 3 * KILLS,
  });
  let kills = 0;
  for (const moment of [[workIsHeld, 0], ...moments]) if (kills < KILLS && (await killAndResume(moment))) kills++;
  expect(kills).toBe(KILLS);
});

it("ships once, though it is killed after the commit, after the push and after the pull request", async () => {
  const s = await stage(perTurn(use("write_to_file", { path: "new.txt", content: "new\n" }), finish("Add a file")));
  const origin = startOrigin();
  origin.addTo(s.workspace);
  const pidFile = join(origin.bin, "pid");
  /** A script that kills Troupe the first time that it runs, and then ends with this code. */
  const killer = (path, code) =>
    writeFileSync(path, `#!/bin/sh\nrm '${path}'; kill -9 $(cat '${pidFile}'); exit ${code}\n`, { mode: 0o755 });
  killer(join(origin.path, "hooks", "pre-receive"), 1);
  killer(join(origin.path, "hooks", "post-receive"), 0);
  killer(join(origin.bin, "after-create"), 0);

  const codes = [];
  for (const args of [
    ["run", "ROOT", "--id", "t", "--yes", "--branch", "fix", "--pr"],
    ...Array(3).fill(["resume", "t"]),
  ]) {
    const run = s.start(args, { env: origin.env });
    writeFileSync(pidFile, String(run.child.pid));
    codes.push((await run.exited).code);
  }
  expect(codes).toEqual([null, null, null, 0]);
  expect(git(origin.path, "log", "--format=%s", "main..fix")).toBe("Add a file\n");
  expect([origin.pullRequests().length, s.model.requests.length, s.has("new.txt")]).toEqual([1, 2, false]);
});
