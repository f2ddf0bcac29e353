// A command in the user's own folder may overwrite or delete an ignored file, such as `.env`. So these files are stored
// before each command, apart from its snapshot, and those that it changes are then added to its checkpoint.
import { realpath } from "node:fs/promises";
import { posix } from "node:path";
import type { Span } from "@troupe/protocol";
import { unlessUnreadable } from "./copy/scan.ts";
import type { Database } from "./database.ts";
import { isStorable, lookAt, type RawPath } from "./paths.ts";
import { keepSynced } from "./sync.ts";
import { trustedUntil } from "./take/index-cache.ts";
import { storeFiles } from "./take/small.ts";
import { IGNORED_LIMIT, type IgnoredFile, isReadable, walkIgnored, withinLimit } from "./take/walk-ignored.ts";
import { differences, filesOf, graft } from "./trees.ts";

/** Fewer files than a copy delivers, since every command waits for a look at each. */
const LIMIT = { ...IGNORED_LIMIT, files: 1000 };

/** Room besides, so that no build folder and no heap of logs can crowd out a file such as `.env`. */
const RESERVE = { files: 200, bytes: 16 * 2 ** 20 };

/** Of the files past the limit, the smallest of each kind in turn. A kind is a folder and an extension. */
function fewOfEachKind(folder: string, files: IgnoredFile[]): IgnoredFile[] {
  const counts = new Map<string, number>();
  const ranked = files
    .toSorted((a, b) => a.stats.size - b.stats.size)
    .map((file) => {
      const kind = `${posix.dirname(file.path)}/${posix.extname(file.path)}`;
      const turn = counts.get(kind) ?? 0;
      counts.set(kind, turn + 1);
      return { file, turn, depth: file.path.split("/").length };
    })
    .sort((a, b) => a.turn - b.turn || a.depth - b.depth);
  const first = ranked.slice(0, RESERVE.files).map(({ file }) => [file]);
  return withinLimit(folder, first, RESERVE);
}

function store(db: Database, folder: string, files: IgnoredFile[], options: { owner: string; trusted: Date }) {
  const found = new Map(files.map(({ path, stats }) => [path, stats]));
  return storeFiles(db, folder, found, { ...options, series: `${folder}\0ignored` });
}

/** A snapshot of the ignored files that the snapshot `besides` lacks, if there are any. */
export async function snapshotIgnored(db: Database, path: string, options: { owner: string; besides: string }) {
  const { owner, besides } = options;
  const [folder, trusted] = [await realpath(path), trustedUntil()];
  const taken = new Set(filesOf(db, besides).keys());
  const { groups, partial } = await walkIgnored(db, folder, { taken, maxNames: LIMIT.files });
  const whole = new Set(withinLimit(folder, groups, LIMIT));
  const others = [...groups, ...partial].flat().filter((file) => !whole.has(file));
  const files = [...whole, ...fewOfEachKind(folder, others)];
  return files.length > 0 ? keepSynced(db, owner, await store(db, folder, files, { owner, trusted })) : undefined;
}

export interface ReplacedOptions {
  owner: string;
  folder: string;
  /** What `snapshotIgnored` gave when the span began. */
  ignored: string;
}

/** The span with those of the ignored files that have been changed or deleted since. */
export async function withReplaced(db: Database, span: Span, options: ReplacedOptions): Promise<Span> {
  const { owner, ignored } = options;
  const [folder, trusted] = [await realpath(options.folder), trustedUntil()];
  const look = lookAt(folder);
  const present: IgnoredFile[] = [];
  const unfit = new Set<RawPath>();
  for (const path of filesOf(db, ignored).keys()) {
    const stats = unlessUnreadable(() => look(path));
    if (!isStorable(path, stats)) continue;
    if (stats.size <= LIMIT.bytes && isReadable(folder, { path, stats })) present.push({ path, stats });
    else unfit.add(path);
  }
  const now = await store(db, folder, present, { owner, trusted });
  const changed = differences(db, ignored, now).filter(({ path }) => !unfit.has(path));
  if (changed.length === 0) return span;
  const originals = changed.map(({ path, before }) => ({ path, after: before }));
  const remaining = changed.filter(({ after }) => after);
  return {
    before: await keepSynced(db, owner, graft(db, span.before, originals)),
    after: await keepSynced(db, owner, graft(db, span.after, remaining)),
  };
}
