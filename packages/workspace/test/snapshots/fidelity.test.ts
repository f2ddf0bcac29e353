import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { scratchDir, scratchRepo } from "@troupe/testkit";
import { describe, expect, it, onTestFinished } from "vitest";
import { LINES, owner, put, scene, text } from "./scene.ts";

const modeOf = (folder, name) => (fs.statSync(join(folder, name)).mode & 0o777).toString(8);
const chmod = (folder, modes) => {
  for (const [name, mode] of Object.entries(modes)) fs.chmodSync(join(folder, name), mode);
};
const sh = (s, cwd, command) => execFileSync("sh", ["-c", command], { cwd, env: s.settings.env, encoding: "utf8" });

async function deliver(s, base, copy) {
  const [parent, child] = [await s.snap(), await s.snap(copy)];
  const { snapshot, conflicts } = await s.store.merge({ owner, base, parent, child });
  expect(conflicts).toEqual([]);
  expect(await s.store.apply(s.workspace, { from: parent, to: snapshot })).toEqual({ applied: true });
  await s.store.removeCopy(copy);
}

describe.each([false, true])("permissions (large: %s)", (large) => {
  it("come back with a deleted file, and a change to them alone can be undone", async () => {
    const s = scene(scratchDir({ key: "k", "d/locked": "l", script: "s", plain: "p" }), { large });
    const modes = { key: "600", "d/locked": "444", script: "750", plain: "644" };
    chmod(s.workspace, modes);
    const to = await s.snap();
    put(s.workspace, { key: null, d: null });
    chmod(s.workspace, { script: "755", plain: "600" });
    const from = await s.snap();
    expect(await s.store.changes(to, from)).toContainEqual({
      path: "plain",
      status: "modified",
      lines: { added: 0, removed: 0 },
    });
    await s.store.apply(s.workspace, { from, to });
    expect(Object.keys(modes).map((name) => modeOf(s.workspace, name))).toEqual(Object.values(modes));
    expect(await s.snap()).toBe(to);
  });

  it("reach a copy and come back from it, also through git's merge and under a strict umask", async () => {
    const many = Array.from({ length: large ? 1001 : 0 }, (_, n) => [`many/${n}`, ""]);
    const s = scene(scratchDir({ key: "k", both: LINES, plain: "p", ...Object.fromEntries(many) }));
    chmod(s.workspace, { key: "600" });
    const umask = process.umask(0o077);
    onTestFinished(() => void process.umask(umask));
    const [base, copy] = [await s.snap(), await s.copy()];
    expect([modeOf(copy, "key"), await s.snap(copy)]).toEqual(["600", base]);
    put(s.workspace, { both: `parent\n${LINES}` });
    sh(s, copy, "echo child >> both; chmod 640 both; mv key moved; echo secret > new");
    await deliver(s, base, copy);
    const modes = ["both", "moved", "new", "plain"].map((name) => modeOf(s.workspace, name));
    expect(modes).toEqual(["640", "600", "600", "644"]);
  });
});

it("permissions travel in a pack", async () => {
  const [near, far] = [scene(scratchDir({ "d/key": "k" })), scene(scratchDir())];
  chmod(near.workspace, { "d/key": "600" });
  const [snapshot, to] = [await near.snap(), join(scratchDir(), "copy")];
  await far.store.unpack(await near.store.pack({ want: snapshot }), { owner, snapshot });
  await far.store.createCopy({ snapshot, to });
  expect([modeOf(to, "d/key"), sh(far, to, "git status --short")]).toEqual(["600", ""]);
});

describe("links and paths", () => {
  it("lead into the copy or to the same place outside, whatever git does there, and are no change", async () => {
    const s = scene(scratchRepo({ "v1/x": "mine\n" }));
    const outside = scratchDir({ shared: "outside\n", alias: "" });
    put(outside, { alias: { linkTo: s.workspace } });
    put(s.workspace, {
      absolute: { linkTo: join(s.workspace, "v1") },
      aliased: { linkTo: join(outside, "alias/v1") },
      around: { linkTo: `../${basename(s.workspace)}/v1` },
      leaving: { linkTo: `../${basename(outside)}/shared` },
    });
    expect(dirname(outside)).toBe(dirname(s.workspace));
    sh(s, s.workspace, "git add absolute leaving; git -c user.name=a -c user.email=a@b commit -qm links");
    const [base, copy] = [await s.snap(), await s.copy()];
    expect(sh(s, copy, "git reset -q --hard; git checkout -- .; git status --short -uno; cat leaving")).toBe(
      "outside\n",
    );
    expect(await s.snap(copy)).toBe(base);

    const nested = await s.copy(copy);
    for (const folder of [copy, nested]) {
      sh(s, folder, "for link in absolute aliased around; do echo $link >> $link/x; done");
      expect(text(folder, "v1/x")).toBe("mine\nabsolute\naliased\naround\n");
    }
    expect(text(s.workspace, "v1/x")).toBe("mine\n");
  });

  it("that name the copy name the workspace after the merge", async () => {
    const s = scene(scratchDir({ "v1/x": "x" }));
    const [base, copy] = [await s.snap(), await s.copy(s.workspace, "a copy")];
    const config = (root) => `root=${root}\ncc -I${root}/v1\nfile://${encodeURI(root)}/v1\n${copy}-old\n`;
    put(copy, { link: { linkTo: join(copy, "v1") }, config: config(copy), binary: `\0${copy}` });
    await deliver(s, base, copy);
    expect(fs.readlinkSync(join(s.workspace, "link"))).toBe(join(s.workspace, "v1"));
    expect([text(s.workspace, "config"), text(s.workspace, "binary")]).toEqual([config(s.workspace), `\0${copy}`]);
  });

  it("stay right when a copy catches up, and on a worker stand for the user's path", async () => {
    const workspace = join(scratchDir(), "app");
    const s = scene(scratchDir({ "v1/x": "x" }), { userPath: workspace });
    const copy = await s.copy();
    put(copy, { config: copy });
    const from = await s.snap(copy);
    expect(String(await s.store.read(from, "config"))).toBe(workspace);
    put(s.workspace, { link: { linkTo: `${workspace}/v1` }, config: "other" });
    const to = await s.snap();
    expect(await s.store.apply(copy, { from, to })).toEqual({ applied: true });
    expect([fs.readlinkSync(join(copy, "link")), await s.snap(copy)]).toEqual([join(copy, "v1"), to]);
  });
});
