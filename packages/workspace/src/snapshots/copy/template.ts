import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import type { Database } from "../database.ts";
import type { Template } from "../memory.ts";
import { stampOfRepositoryAround } from "../repository.ts";
import { createRepository } from "./history.ts";
import { readOrigin } from "./origin.ts";

/** Gives a copy its `.git`. Siblings get the same files, so git makes them once while the parent's repository rests. */
export async function addRepository(db: Database, draft: string, parent: string | undefined, snapshot: string) {
  const gitDir = join(draft, ".git");
  for (const { path, content, mode } of await templateFor(db, parent, snapshot)) {
    if (content) writeFileSync(join(gitDir, path), content, { mode });
    else mkdirSync(join(gitDir, path));
  }
  // A copy may be removed before those made from it, so its few objects are taken rather than borrowed.
  const borrowed = readFileSync(join(gitDir, "objects", "info", "alternates"), "utf8").slice(0, -1);
  if (parent && borrowed === join(parent, ".git", "objects") && (await readOrigin(db, parent))) {
    await cp(borrowed, join(gitDir, "objects"), { recursive: true });
  }
}

function templateFor(db: Database, parent: string | undefined, snapshot: string): Promise<Template> {
  const make = () =>
    db.withScratch(async (folder) => {
      await createRepository(db, { parent, folder, snapshot });
      return read(join(folder, ".git"), "");
    });
  const stamp = parent ? stampOfRepositoryAround(parent) : "";
  if (stamp === undefined) return make();

  const key = [parent, snapshot, stamp].join("\0");
  const template = db.memory.templates.get(key) ?? make();
  db.memory.templates.set(key, template);
  template.catch(() => db.memory.templates.delete(key));
  return template;
}

const read = (gitDir: string, folder: string): Template => [
  { path: folder },
  ...readdirSync(join(gitDir, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    const file = join(gitDir, path);
    return entry.isDirectory() ? read(gitDir, path) : { path, content: readFileSync(file), mode: statSync(file).mode };
  }),
];
