import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Folder } from "@troupe/protocol";
import { type Encoding, ifMissing, pathWithin, resolveLinks } from "@troupe/workspace";
import { ToolError } from "../outcome.ts";

/** Where a path from the model really leads. */
export interface Place {
  /** With links resolved. */
  absolute: string;
  /** The absolute path before links were resolved. */
  named: string;
  /** For the model and the journal: relative, with forward slashes, in the workspace; absolute elsewhere. */
  path: string;
  zone: "workspace" | "scratch" | "outside";
  type: "file" | "folder" | "missing" | "special";
  /** The project's encoding, if it names one and the place is in the workspace. */
  encoding?: Encoding;
}

/** The folders that give a call's paths their meaning, all with links resolved. */
export interface Territory extends Folder {
  scratch: string;
  home: string | undefined;
}

export async function territoryOf(folder: Folder, scratch: string, home: string | undefined): Promise<Territory> {
  const real = (path: string) => resolveLinks(resolve(path));
  const root = await real(folder.root);
  const originals = new Set([...folder.originals, ...(await Promise.all(folder.originals.map(real)))]);
  originals.delete(root);
  // The longest first, as one may lie inside another.
  return { root, originals: [...originals].sort((a, b) => b.length - a.length), scratch: await real(scratch), home };
}

export async function locate(path: string, territory: Territory, from = territory.root): Promise<Place> {
  if (path.includes("\0")) throw new ToolError("A path cannot hold a NUL character.", "invalid");
  const { root, scratch, home } = territory;
  const named = intoRoot(resolve(from, home ? path.replace(/^~(?=\/|$)/, () => home) : path), territory);
  const linked = await resolveLinks(named);
  // A link in a copy may still point into the original.
  const mapped = intoRoot(linked, territory);
  const absolute = mapped === linked ? linked : await resolveLinks(mapped);

  const found = { absolute, named, type: typeOf(absolute) };
  if (pathWithin(scratch, absolute) !== undefined) return { ...found, path: absolute, zone: "scratch" };
  const relative = pathWithin(root, absolute);
  if (relative === undefined) return { ...found, path: absolute, zone: "outside" };
  return { ...found, path: relative || ".", zone: "workspace" };
}

function intoRoot(path: string, { root, scratch, originals }: Territory): string {
  const relative = originals.map((original) => pathWithin(original, path)).find((steps) => steps !== undefined);
  if (relative === undefined || [root, scratch].some((folder) => pathWithin(folder, path) !== undefined)) return path;
  return join(root, relative);
}

function typeOf(path: string): Place["type"] {
  try {
    const stats = statSync(path);
    return stats.isFile() ? "file" : stats.isDirectory() ? "folder" : "special";
  } catch (error) {
    ifMissing(error);
    return "missing";
  }
}

export function assertFolder({ path, type }: Place): void {
  if (type !== "folder")
    throw new ToolError(type === "missing" ? `${path} does not exist.` : `${path} is not a folder.`);
}
