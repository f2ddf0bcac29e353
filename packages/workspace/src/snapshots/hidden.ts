import { pathMatcher } from "../paths.ts";
import { isGeneratedLockfile } from "./copy/dependencies.ts";
import type { Database } from "./database.ts";
import { ignoredIn } from "./ignored.ts";
import { fromRaw } from "./paths.ts";
import { indexedIds } from "./take/listing.ts";
import { type Difference, differences, EMPTY, edited } from "./trees.ts";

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
  const indexed = hidden.length > 0 ? await indexedIds(db, workspace) : undefined;
  // A build may need what any clone has. What differs from that may be a local password, or a file that git encrypts.
  // A lockfile is hidden only for its size, and has to match the manifest beside it.
  const isPublic = ({ path, before }: Difference) =>
    indexed?.has(path) && (indexed.get(path) === before?.id || isGeneratedLockfile(path));
  const travels = new Set(written);
  const others = written ? unshared.filter(({ path }) => !travels.has(fromRaw(path))) : [];
  const edits = [...hidden.filter((file) => !isPublic(file)), ...(await ignoredIn(db, workspace, snapshot, others))];
  return edits.length > 0 ? db.keep(owner, edited(db, snapshot, edits)) : snapshot;
}
