import { pathMatcher } from "../paths.ts";
import type { Database } from "./database.ts";
import { ignoredIn } from "./ignored.ts";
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
  /** With this, the files that git ignores are hidden as well, but for these. */
  written?: readonly string[];
}

export async function withoutHidden(db: Database, snapshot: string, options: WithoutHiddenOptions): Promise<string> {
  const { owner, workspace, ignore, written, shared = EMPTY } = options;
  if (ignore === "" && !written) return snapshot;
  const isHidden = pathMatcher(ignore);
  const unshared = differences(db, snapshot, shared).filter(({ before }) => before);
  const hidden = unshared.filter(({ path }) => isHidden(fromRaw(path)));
  const tracked = new Set(hidden.length > 0 ? await listTracked(db, workspace) : []);
  const travels = new Set(written);
  const others = written ? unshared.filter(({ path }) => !travels.has(fromRaw(path))) : [];
  const edits = [
    ...hidden.filter(({ path }) => !tracked.has(path)),
    ...(await ignoredIn(db, workspace, snapshot, others)),
  ];
  return edits.length > 0 ? db.keep(owner, edited(db, snapshot, edits)) : snapshot;
}
