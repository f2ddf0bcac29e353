import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { type Database, keyOf } from "../database.ts";
import { unlessMissing } from "../paths.ts";

/** What a copy was made from. It is kept in the store, where nothing that runs in the copy disturbs it. */
const Origin = z.object({
  folder: z.string(),
  snapshot: z.string(),
  /** A tree of the small ignored files that it got from its parent. */
  carried: z.string().optional(),
  /** The ignored files and folders that it has been given. */
  brought: z.union([z.array(z.string()), z.literal("all")]).optional(),
  createdAt: z.number(),
});
type Origin = z.infer<typeof Origin>;

export const originFile = (db: Database, folder: string): string => join(db.path, "copies", keyOf(folder));

async function read(file: string): Promise<Origin | undefined> {
  const text = await unlessMissing(readFile(file, "utf8"));
  return text ? Origin.parse(JSON.parse(text)) : undefined;
}

export const readOrigin = (db: Database, folder: string) => read(originFile(db, folder));
export const writeOrigin = (db: Database, origin: Origin) =>
  db.write(originFile(db, origin.folder), JSON.stringify(origin));
export const removeOrigin = (db: Database, folder: string) => rm(originFile(db, folder), { force: true });

export async function readOrigins(db: Database): Promise<Origin[]> {
  const names = await readdir(join(db.path, "copies"));
  const origins = await Promise.all(names.map((name) => read(join(db.path, "copies", name))));
  return origins.filter((origin) => origin !== undefined);
}
