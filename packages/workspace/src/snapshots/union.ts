import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Database } from "./database.ts";
import { layOutRepository } from "./database.ts";
import { asRecords, type RawPath } from "./paths.ts";
import { findRepository, unlessBroken } from "./repository.ts";

/** Lines for an attributes file that give `merge=union` to those of the paths that have it in the folder. */
export async function unionAttributes(db: Database, folder: string, paths: RawPath[]): Promise<Buffer> {
  const [args, input] = [["check-attr", "-z", "--stdin", "merge"], asRecords(paths)];
  const answer =
    (await unlessBroken((await findRepository(db, folder))?.git(args, { input }))) ??
    (await db.withScratch(async (scratch) => {
      await layOutRepository(scratch);
      await rm(join(scratch, "info", "attributes"));
      return db.run(args, { cwd: folder, env: { GIT_DIR: scratch, GIT_WORK_TREE: folder }, input });
    }));
  const answers = [...answer.toString("latin1").matchAll(/([^\0]+)\0merge\0([^\0]*)\0/g)];
  const lines = answers.flatMap(([, path = "", driver]) =>
    driver === "union" ? `${patternFor(path)} merge=union\n` : [],
  );
  return Buffer.from(lines.join(""), "latin1");
}

/** Matches just this path. It is escaped once as a glob, and again as a quoted string. */
function patternFor(path: RawPath): string {
  const glob = `/${path.replace(/[*?[\\]/g, "\\$&")}`;
  return `"${glob.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
