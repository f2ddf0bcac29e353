import * as fs from "node:fs";
import { join } from "node:path";
import { scratchRepo, seeded } from "@troupe/testkit";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fromRaw } from "../../src/snapshots/paths.ts";
import { contents, LINES, owner, put, scene } from "./scene.ts";

const START = { a: LINES, b: "\0b", "d/x": `x\r\n${LINES.toUpperCase()}`, ".gitignore": "*.local\n" };
const edit = fc.record({
  kind: fc.constantFrom("line", "line", "binary", "remove", "link", "absolute", "run", "private"),
  path: fc.constantFrom("a", "a", "b", "d", "d/x", "a/y", "n é", "e.local"),
  line: fc.nat(30),
});
const edits = fc.array(edit, { minLength: 1, maxLength: 3 });

/** Makes an edit that can be told from every other by its token. */
function perform(folder, { kind, path, line }, token) {
  const now = contents(folder);
  const [above] = path.split("/");
  if (above !== path && above in now) put(folder, { [above]: null });
  const [, type, old = ""] = /^(file|run) (.*)$/s.exec(now[Buffer.from(path).toString("latin1")]) ?? [];
  if (kind === "remove" || !type) put(folder, { [path]: null });
  if (kind === "link") put(folder, { [path]: { linkTo: token } });
  if (kind === "absolute") put(folder, { [path]: { linkTo: join(folder, token) } });
  if (kind === "binary") put(folder, { [path]: Buffer.from(`\0\xff${token}`, "latin1") });
  if (kind === "line" || kind === "run" || (kind === "private" && !type)) {
    put(folder, { [path]: Buffer.from(old.split("\n").toSpliced(line, 0, `${token}\r`).join("\n"), "latin1") });
  }
  if (kind === "run") fs.chmodSync(join(folder, path), 0o755);
  if (kind === "private") fs.chmodSync(join(folder, path), type === "run" ? 0o700 : 0o600);
}

/** A link into the folder's own files reads the same in every folder. */
const filesIn = (folder) =>
  Object.fromEntries(Object.entries(contents(folder)).map(([path, file]) => [path, file.replace(folder, "FOLDER")]));

const privateIn = (folder) =>
  Object.keys(contents(folder)).filter((path) => {
    const stats = fs.lstatSync(Buffer.from(`${folder}/${path}`, "latin1"));
    return stats.isFile() && (stats.mode & 0o077) === 0;
  });

const tokens = (file = "") => file.match(/TOKEN\d+;/g) ?? [];

function expectNothingLost({ base, parent, child, result }, conflicts) {
  const named = conflicts.map((path) => Buffer.from(path).toString("latin1"));
  const arrived = tokens(Object.values(result).join());
  for (const path of Object.keys({ ...base, ...parent, ...child, ...result })) {
    if (named.includes(path)) continue;
    expect(arrived).toEqual(expect.arrayContaining([...tokens(parent[path]), ...tokens(child[path])]));
    if (parent[path] === base[path]) expect(result[path]).toBe(child[path]);
    if (child[path] === base[path]) expect(result[path]).toBe(parent[path]);
    if (base[path] && !(parent[path] && child[path])) expect(result[path]).toBeUndefined();
    if (result[path] && [parent[path], child[path]].some((file) => file?.startsWith("run"))) {
      expect(result[path]).toMatch(/^run/);
    }
  }
}

test("every change by a parent and its children arrives, or is named as a conflict", async () => {
  const outcomes = new Set();
  const property = fc.asyncProperty(fc.tuple(edits, edits, edits), async (scripts) => {
    const s = scene(scratchRepo(START));
    const [base, start] = [await s.snap(), contents(s.workspace)];
    const copies = await Promise.all([s.copy(), s.copy()]);
    let count = 0;
    for (const [n, folder] of [s.workspace, ...copies].entries()) {
      for (const step of scripts[n]) perform(folder, step, `TOKEN${count++};`);
    }
    for (const copy of copies) {
      const sides = { base: start, parent: filesIn(s.workspace), child: filesIn(copy) };
      const madePrivate = [...privateIn(s.workspace), ...privateIn(copy)];
      const child = await s.snap(copy, { include: ["e.local"] });
      const parent = await s.snap(s.workspace, { alongside: [base, child] });
      const { snapshot, conflicts } = await s.store.merge({ owner, base, parent, child });
      outcomes.add(conflicts.length > 0);
      const [folder, from] = conflicts.length > 0 ? [copy, child] : [s.workspace, parent];
      expect(await s.store.apply(folder, { from, to: snapshot })).toEqual({ applied: true });
      const named = conflicts.flatMap(({ path, related }) => [path, ...related]);
      // The parent's ignored file is not sent to a child that has none.
      if (folder === copy && !("e.local" in sides.child)) named.push("e.local");
      expectNothingLost({ ...sides, result: filesIn(folder) }, named);
      const isFile = (path) => /^(file|run) /.test(filesIn(folder)[path]);
      const expected = madePrivate.filter((path) => isFile(path) && !named.includes(fromRaw(path)));
      expect(privateIn(folder)).toEqual(expect.arrayContaining(expected));
    }
  });
  await fc.assert(property, seeded(3, 15));
  expect(outcomes.size).toBe(2);
});
