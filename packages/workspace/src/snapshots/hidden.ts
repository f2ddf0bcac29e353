import { pathMatcher } from "../paths.ts";
import type { Database } from "./database.ts";
import { fromRaw } from "./paths.ts";
import { listTracked } from "./take/listing.ts";
import { differences, EMPTY, edited } from "./trees.ts";

export interface WithoutHiddenOptions {
  owner: string;
  /** The user's folder, also for a snapshot of a copy: only its repository knows what the user has tracked. */
  workspace: string;
  /** In gitignore syntax. */
  ignore: string;
  /** A snapshot that the other machine has. Hidden files stay as they are there, so that it keeps those it made. */
  shared?: string;
}

export async function withoutHidden(db: Database, snapshot: string, options: WithoutHiddenOptions): Promise<string> {
  const { owner, workspace, ignore, shared = EMPTY } = options;
  if (ignore === "") return snapshot;
  const isHidden = pathMatcher(ignore);
  const hidden = differences(db, snapshot, shared).filter(({ path, before }) => before && isHidden(fromRaw(path)));
  if (hidden.length === 0) return snapshot;
  const tracked = new Set(await listTracked(db, workspace));
  const edits = hidden.filter(({ path }) => !tracked.has(path));
  return db.keep(owner, edited(db, snapshot, edits));
}
