import { readFileSync } from "node:fs";
import { join } from "node:path";
import { finish, git, perTurn, startOrigin } from "@troupe/testkit";
import { expect, it } from "vitest";
import { batchScene, rowOf } from "./batch-scene.ts";
import { GIT, shell } from "./scene.ts";

const COMMANDS = {
  own: `touch own.txt; git add -A; ${GIT} commit -qm Own`,
  idle: "true",
  x: "echo x > a.txt",
  y: "echo y > a.txt",
};

async function branchScene() {
  const origin = startOrigin();
  const script = perTurn(
    (request) => shell(COMMANDS[rowOf(request)] ?? `touch ${rowOf(request)}.txt`),
    (request) => finish(`Add ${rowOf(request)}`),
  );
  const s = await batchScene(script, { env: origin.env });
  origin.addTo(s.workspace);
  return {
    ...{ ...s, origin },
    pushed: (branch) =>
      git(origin.path, "log", "--reverse", "--topo-order", "--format=%s", `main..${branch}`).match(/.+/g),
    results: () =>
      readFileSync(join(s.folder, "out", "results.jsonl"), "utf8")
        .match(/.+/g)
        .map((line) => JSON.parse(line)),
  };
}

const needing = (id, needs) => ({ id, needs, prompt: `ROW-${id}` });

it("stacks a row's branch and pull request on those of the rows that it needs, once", async () => {
  const s = await branchScene();
  const rows = [needing("top", "q p"), needing("q", "idle"), needing("idle", "own"), "own", "p"];
  for (const _ of [1, 2])
    expect(await s.batch(rows, { branch: "fix/{{id}}", pr: true })).toMatchObject({ status: "completed" });
  expect(s.results().map(({ branch }) => branch)).toEqual(["fix/top", "fix/q", null, "fix/own", "fix/p"]);
  expect(s.pushed("fix/q")).toEqual(["Own", "Add q"]);
  expect(s.pushed("fix/top").sort()).toEqual(["Add p", "Add q", "Add top", "Merge branch 'fix/p'", "Own"]);
  const bases = s.origin.pullRequests().map(({ branch, args }) => `${args[args.indexOf("--base") + 1]} < ${branch}`);
  expect(bases).toEqual(["main < fix/own", "fix/own < fix/q", "main < fix/p", "main < fix/top"]);
});

it("gives one branch a commit a row, and leaves out a row that conflicts there", async () => {
  const s = await branchScene();
  const { status, error } = await s.batch(["x", "y", "p"], { branch: "all", pr: true });
  expect([status, error]).toEqual(["failed", expect.stringMatching(/row "y" was not shipped.*a\.txt/)]);
  expect(s.pushed("all")).toEqual(["Add x", "Add p"]);
  expect(s.origin.pullRequests()).toMatchObject([{ body: "- Add x\n- Add p" }]);
  expect(git(s.workspace, "status", "--porcelain")).toBe("");
});

it.each([
  [["p", "q~"], { branch: "fix/{{id}}" }, /column "id": "fix\/q~" is not a valid name/],
  [["p", "p/q"], { branch: "{{id}}" }, /both a branch p and/],
  [["p"], { branch: "{{team}}" }, /column "team"/],
  [["p"], { branch: "all", repeat: 2 }, /a branch each/],
  [["p"], { push: true }, /needs --branch/],
])("refuses %j with %j before a row runs", async (rows, options, why) => {
  const s = await branchScene();
  await expect(s.start(rows, options)).rejects.toThrow(why);
  expect(await s.runtime.batches.list()).toEqual([]);
});
