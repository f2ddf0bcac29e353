import { readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { openJournal } from "@troupe/journal";
import { byMark, finish, git, perTurn } from "@troupe/testkit";
import { expect, it } from "vitest";
import { batchScene, rowOf } from "./batch-scene.ts";
import { fanOut, GIT, read, refusal, scene, shell, when, write } from "./scene.ts";

const files = { ".gitignore": ".env*\ndata/\ngen/\n*.local\nnode_modules\n.cache\n" };

async function family(kid, { other = [finish()], ...options } = {}) {
  const script = byMark({ KID: perTurn(...kid), OTHER: perTurn(...other), ROOT: perTurn(fanOut("KID", "OTHER")) });
  const s = await scene(script, { files, ...options });
  addIgnored(s);
  return s;
}

function addIgnored(s) {
  for (const path of [".env", "data/db", "data/old", "data/spare"]) s.write(path, `${path}\n`);
}

const keptIn = (text) => /^- (\/.*\/kept\/.*)$/m.exec(text)[1];

it("delivers what a child made, changed or moved among ignored files, and can undo it", async () => {
  const work =
    "echo B >> .env; echo row >> data/db; mv data/old data/new; mv b.txt b.local; mkdir gen; touch gen/api.js";
  const noWork = "rm data/spare; mkdir -p .cache node_modules/d; touch .cache/x node_modules/d/x";
  const s = await family([shell(`${work}; ${noWork}`)], {
    settings: { setup: "touch setup.local", verify: "touch verify.local; echo verify >> data/db" },
  });
  await s.run();
  const delivered = [".env", "b.local", "data/db", "data/new", "gen/api.js"];
  expect(delivered.map(s.read)).toEqual([".env\nB\n", "BBB\n", "data/db\nrow\n", "data/old\n", ""]);
  const absent = ["b.txt", "data/old", ".cache", "node_modules", "setup.local", "verify.local"];
  expect([absent.filter(s.has), s.has("data/spare")]).toEqual([[], true]);

  const diff = await s.runtime.diff("t.1");
  expect(diff.ignored.toSorted()).toEqual([...delivered, "data/old"].sort());
  expect(String(Buffer.from(diff.patch)).match(/^diff .*/gm)).toEqual(["diff --git a/b.txt b/b.txt"]);
  expect(String(Buffer.from((await s.runtime.diff("t.1", { withIgnored: true })).patch))).toContain("\n .env\n+B\n");

  await s.runtime.restore("t");
  expect([".env", "b.txt", "data/db", "data/old"].map(s.read)).toEqual([".env\n", "BBB\n", "data/db\n", "data/old\n"]);
  expect(["b.local", "data/new", "gen"].filter(s.has)).toEqual([]);
});

it("keeps and names a child's ignored files where the parent's have changed too, even from gc", async () => {
  const userEdits = () => {
    s.write("data/db", "user\n");
    s.write("b.local", "user\n");
    return finish();
  };
  const s = await family([shell("echo kid > data/db; echo kid > .env; mv b.txt b.local"), userEdits]);
  await s.run();
  expect(["data/db", ".env", "b.local", "b.txt"].map(s.read)).toEqual(["user\n", "kid\n", "user\n", "BBB\n"]);
  const kept = keptIn(s.results(0)[0]).replace("b.local", "data/db");
  expect(await s.runtime.gc({ taskIds: ["t"] })).toMatchObject([{ kind: "task", outcome: "kept" }]);
  expect(readFileSync(kept, "utf8")).toBe("kid\n");
});

it("keeps and names an ignored folder that is too large to deliver", async () => {
  const s = await family([shell("mkdir gen; truncate -s 65M gen/big; echo B >> .env")]);
  await s.run();
  expect([s.has("gen"), s.read(".env")]).toEqual([false, ".env\nB\n"]);
  expect(statSync(keptIn(s.results(0)[0])).size).toBe(65 * 2 ** 20);
});

it("lets a child read and rewrite an ignored file that its copy lacks", async () => {
  const s = await family([write("new.txt", ""), read("data/db"), write("data/db", "kid\n")]);
  await s.run();
  expect(s.results(1, "KID")[0]).toContain("data/db");
  expect(s.read("data/db")).toBe("kid\n");
});

it("gives the workspace a failed child's ignored files on request", async () => {
  const s = await family([shell("echo row >> data/db"), refusal(400, "Broken.")]);
  await s.run();
  expect(s.read("data/db")).toBe("data/db\n");
  await s.runtime.restore("t.1", { to: 1 });
  expect(s.read("data/db")).toBe("data/db\nrow\n");
});

it("does not collect the copy of a waiting child that has changed only ignored files", async () => {
  const s = await family([shell("echo row >> data/db"), write(".vscode/x", "")], {
    other: [when(() => s.sawEvent("call.asked", "t.1"), finish())],
  });
  expect((await s.run()).status).toBe("blocked");
  expect(await s.runtime.gc()).toMatchObject([{ kind: "copy", outcome: "kept" }]);
});

it("applies rows' ignored files with no conflict, and leaves them out of their patches", async () => {
  const s = await batchScene(
    (request) => {
      const id = rowOf(request);
      return request.turn > 0 ? finish() : shell(`echo ${id} >> data/db; touch ${id}.local ${id}.txt; rm .env`);
    },
    { files },
  );
  addIgnored(s);
  await s.batch(["x", "y"], { apply: true });
  expect((await s.rows()).map(({ merge }) => merge)).toEqual(["applied", "applied"]);
  expect([s.read("data/db"), ...["x.local", "y.local", ".env"].map(s.has)]).toEqual(["data/db\nx\n", true, true, true]);
  const patch = String(Buffer.from(await s.runtime.batches.patch("b", "y")));
  expect(patch.match(/^diff .*/gm)).toEqual(["diff --git a/y.txt b/y.txt"]);
});

it("keeps and names a child's commits in a clone or a submodule, but not a clone that it only read", async () => {
  const commitIn = (folder) => `${GIT} -C ${folder} commit --allow-empty -m "In ${folder}"`;
  const addSubmodule = "git -c protocol.file.allow=always submodule add ./gen/read sub";
  const clones = "git clone . gen/read; git clone . gen/own";
  const s = await family([shell([clones, addSubmodule, commitIn("gen/own"), commitIn("sub")].join("; "))]);
  await s.run();
  const kept = s.results(0)[0].match(/(?<=^- )\/.*\/kept\/.*$/gm);
  const subjects = kept.map((gitDir) => git(dirname(gitDir), "log", "-1", "--format=%s"));
  expect(subjects).toEqual(["In gen/own\n", "In sub\n"]);
});

it("does not take what a killed setup wrote for the child's work", async () => {
  const s = await family([shell("true"), write(".vscode/x", "")], {
    other: [when(() => s.sawEvent("call.asked", "t.1"), finish())],
    settings: { setup: "true" },
  });
  await s.run();
  // The same copy, with a journal that ends as that of a run killed during `setup` would.
  const events = await s.runtime.history("t");
  const journal = openJournal(s.env.TROUPE_HOME);
  await journal.remove("t");
  const lease = await journal.create("t");
  await lease.append(events.slice(0, events.findIndex(({ type }) => type === "command.started") + 1), { sync: false });
  await lease.release();
  await journal.close();
  writeFileSync(join(s.env.TROUPE_HOME, "tasks/t/copies/t.1/setup.local"), "");

  await s.runtime.restore("t");
  expect((await s.runtime.diff("t.1")).files).toEqual([]);
});
