import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { cleanEnv, scratchDir } from "@troupe/testkit";
import { openStore } from "../../src/index.ts";
import { SMALL } from "../../src/snapshots/files.ts";

export const owner = "tree";
export const LINES = Array.from({ length: 30 }, (_, n) => `line ${n}\n`).join("");

/** Changes files: null removes one, and `{ linkTo }` makes a symlink. */
export function put(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    if (content === null || content.linkTo) fs.rmSync(path, { recursive: true, force: true });
    if (content === null) continue;
    fs.mkdirSync(dirname(path), { recursive: true });
    if (content.linkTo) fs.symlinkSync(content.linkTo, path);
    else fs.writeFileSync(path, content);
  }
}

export const text = (folder, name) => fs.readFileSync(join(folder, name), "utf8");

/** Every file below a folder but git's own, as its kind and its bytes. */
export function contents(folder, prefix = "") {
  const found = {};
  const at = (name) => Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(prefix + name, "latin1")]);
  for (const name of fs.readdirSync(at(""), "latin1").filter((name) => name !== ".git")) {
    const stats = fs.lstatSync(at(name));
    if (stats.isDirectory()) Object.assign(found, contents(folder, `${prefix}${name}/`));
    else if (stats.isSymbolicLink()) found[prefix + name] = `link ${fs.readlinkSync(at(name))}`;
    else found[prefix + name] = `${stats.mode & 0o100 ? "run" : "file"} ${fs.readFileSync(at(name), "latin1")}`;
  }
  return found;
}

/** Asking for this many files makes any folder count as large. */
const PADDING = Array.from({ length: SMALL.files + 1 }, (_, n) => `absent-${n}`);

export function scene(workspace, { env = {}, large = false, ...options } = {}) {
  const home = scratchDir();
  const settings = { home, workspace, env: { ...cleanEnv(scratchDir()), ...env }, ...options };
  const store = openStore(settings);
  const padded = new Set();
  const snap = (folder = workspace, { include = [], ...more } = {}) => {
    const padding = large && !padded.has(folder) ? PADDING : [];
    padded.add(folder);
    return store.snapshot(folder, { owner, include: [...include, ...padding], ...more });
  };
  return {
    workspace,
    home,
    settings,
    store,
    snap,
    async copy(from = workspace, name = "copy") {
      const to = join(scratchDir(), name);
      await store.createCopy({ from, snapshot: await snap(from), to });
      await store.fillCopy({ from, to });
      return to;
    },
    async names(snapshot) {
      const changes = await store.changes(await snap(scratchDir()), snapshot);
      return changes.map(({ path }) => path);
    },
  };
}
