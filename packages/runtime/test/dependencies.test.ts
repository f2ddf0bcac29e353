import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { copyFolder } from "@troupe/engine";
import { until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { batchScene } from "./batch-scene.ts";
import { fanOut, read, scene, shell, write } from "./scene.ts";

const done = use("attempt_completion", { result: "Done." });

/** Each task gives the replies under the mark in its prompt, one a turn, and then completes. */
const byMark = (replies) => (request) => {
  const mark = Object.keys(replies).find((one) => request.prompt.includes(`<user_message>\n${one}`));
  const reply = replies[mark]?.[request.turn] ?? done;
  return typeof reply === "function" ? reply() : reply;
};

const FILES = {
  ".gitignore": "node_modules\ndist\n",
  "package.json": '{"name":"app","version":"1.0.0"}',
  "dep/package.json": '{"name":"dep","version":"1.0.0"}',
  "dep/index.js": "",
};
const ADD = shell("npm install --offline --no-audit ./dep");

it("gives a copy no ignored file for an edit, those that a file tool names, and all for a command", async () => {
  const seen = [];
  const noting = (reply) => () => {
    const copy = copyFolder(s.env.TROUPE_HOME, "t.1");
    seen.push(["dist", "node_modules"].filter((name) => existsSync(join(copy, name))));
    return reply;
  };
  const one = [write("c.txt", "C"), noting(read("dist/x.js")), noting(shell("cat node_modules/d/x.js")), noting(done)];
  const s = await scene(byMark({ ROOT: [fanOut("ONE", "TWO")], ONE: one }), { files: FILES });
  s.write("dist/x.js", "BUILT");
  s.write("node_modules/d/x.js", "INSTALLED");
  await s.run();
  expect(seen).toEqual([[], ["dist"], ["dist", "node_modules"]]);
  expect([s.results(1, "ONE")[0], s.results(2, "ONE")[0]].join()).toMatch(/BUILT.*INSTALLED/s);
});

it("passes dependencies down through a child that has only edited, and to verify", async () => {
  const script = byMark({
    ROOT: [fanOut("ONE", "TWO")],
    ONE: [write("c.txt", "C"), fanOut("INNER", "IDLE")],
    INNER: [shell("cp node_modules/d/x.js got.txt")],
    TWO: [write("d.txt", "D")],
  });
  const s = await scene(script, { files: FILES, settings: { verify: "test -f node_modules/d/x.js" } });
  s.write("node_modules/d/x.js", "INSTALLED");
  await s.run();
  expect([s.read("got.txt"), s.read("d.txt")]).toEqual(["INSTALLED", "D"]);
});

it("installs in the parent what a child added", async () => {
  const s = await scene(byMark({ ROOT: [fanOut("ONE", "TWO")], ONE: [ADD] }), { files: FILES });
  await s.run();
  expect(s.has("node_modules/dep/index.js")).toBe(true);
});

it("installs what a row added, for the check of all rows and in the workspace", async () => {
  const s = await batchScene(byMark({ ROW: [ADD] }), {
    files: FILES,
    settings: { verify: "test -e node_modules/dep" },
  });
  expect(await s.batch(["one"], { apply: true })).toMatchObject({ status: "completed", counts: { applied: 1 } });
  expect(s.has("node_modules/dep/index.js")).toBe(true);
});

it("shows what a command is waiting for", async () => {
  const settings = { setup: 'until test -f "$HOME/go"; do sleep 0.05; done' };
  const s = await scene(byMark({ ROOT: [fanOut("ONE", "TWO")], ONE: [shell("true")] }), { settings });
  const result = s.run();
  await until(() => s.events.some(({ type, text }) => type === "output.delta" && text.includes("Running setup")));
  writeFileSync(join(s.env.HOME, "go"), "");
  expect((await result).status).toBe("completed");
});
