// A copy starts with a snapshot's files alone. It is filled with its parent's ignored ones when it first needs them.

import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { type ManifestChange, textOf } from "../../install/project.ts";
import { pathWithin } from "../../paths.ts";
import { removeFolder } from "../../remove.ts";
import type { Database } from "../database.ts";
import { modeOf } from "../files.ts";
import { readBlob, writeObject } from "../objects.ts";
import { foldersAbove, fromRaw, lookAt, statOf, toRaw } from "../paths.ts";
import { EMPTY, edited, filesOf } from "../trees.ts";
import { listsDependencies } from "./dependencies.ts";
import { noteGiven } from "./given.ts";
import { mirror, moveIn } from "./mirror.ts";
import { readOrigin, writeOrigin } from "./origin.ts";
import { activeVirtualEnv, EXTRAS, virtualEnvPath, writePythonHook } from "./python.ts";
import type { Places } from "./relocate.ts";
import { CLOCK_TICK_MS, type Scan, scan, unlessUnreadable } from "./scan.ts";
import { findIgnored, findModulesAbove, findVirtualEnv, NEVER_COPIED, packagesIn, type Source } from "./sources.ts";
import { noteMirror, takeSpare } from "./spares.ts";

export interface FillOptions {
  /** The parent's folder. */
  from: string;
  to: string;
  /** The folders above the parent's, if that is a copy too. */
  originals?: readonly string[];
  /** Brings only the ignored files and folders that hold these paths, which are relative to the copy. */
  paths?: readonly string[];
  /** An aborted call rejects, and the next one goes on from there. */
  signal?: AbortSignal;
  onProgress?(progress: { path: string; done: number; total: number }): void;
}

/** An ignored file or folder beyond this is left out, unless it is a dependency or `.worktreeinclude` names it. */
const LIMIT = { files: 100_000, bytes: 2 ** 30 };
const MERGEABLE_BYTES = 2 ** 20;

export interface Filled {
  tooLarge: string[];
  /** The manifests that the parent has changed since the copy was made, so that its dependencies do not fit them. */
  outdated: ManifestChange[];
}

/** Brings each ignored file or folder once, and whole or not at all. */
export async function fillCopy(db: Database, options: FillOptions): Promise<Filled> {
  const { paths, signal, onProgress } = options;
  const [parent, copy] = await Promise.all([realpath(options.from), realpath(options.to)]);
  const origin = await readOrigin(db, copy);
  if (!origin) throw new Error(`${copy} is not a copy of this workspace`);
  if (origin.brought === "all") return { tooLarge: [], outdated: [] };

  const brought = new Set(origin.brought);
  const { sources, above, places } = await planFill(db, { ...options, parent, copy }, origin.snapshot);
  const isAsked = ({ path }: Source) => paths?.some((asked) => `${asked}/`.startsWith(`${path}/`)) ?? true;
  const due = sources.filter((source) => !brought.has(source.path) && isAsked(source));
  const staging = join(copy, EXTRAS, "staging");
  const tooLarge: string[] = [];
  let { carried } = origin;

  for (const { path, source, isDependency, isRequired } of due) {
    if (!hasPlace(copy, path)) continue;
    await removeFolder(staging);
    mkdirSync(dirname(staging), { recursive: true });
    const spare = takeSpare(source, staging);
    const scanned = await scanSource(source, isRequired, spare?.scanned);
    if (!scanned) {
      tooLarge.push(path);
      continue;
    }
    const { files } = scanned;
    let done = 0;
    const report = () => onProgress?.({ path, done: done++, total: files.size });
    report();
    const made = await mirror({
      ...{ source, files, places, isDependency, signal },
      target: staging,
      earlier: spare?.mirror,
      latestMs: origin.createdAt - CLOCK_TICK_MS,
      onFile: report,
    });
    noteGiven(db, { parent, copy, path, files, staging });
    moveIn(staging, join(copy, path));
    noteMirror(copy, { source, path, scanned, mirror: made });
    brought.add(path);
    const mergeable = [path, ...(paths ?? []).filter((asked) => asked.startsWith(`${path}/`))];
    carried = withSmallFiles(db, carried, parent, mergeable);
  }
  if (!paths) for (const { path } of above) linkPackages(copy, path);
  await removeFolder(staging);
  writeOrigin(db, { ...origin, carried, brought: paths ? [...brought] : "all" });
  return { tooLarge, outdated: paths ? [] : await findOutdated(db, parent, copy, origin.snapshot) };
}

async function findOutdated(db: Database, parent: string, copy: string, snapshot: string): Promise<ManifestChange[]> {
  const outdated: ManifestChange[] = [];
  for (const [raw, { id }] of filesOf(db, snapshot)) {
    if (!listsDependencies(raw)) continue;
    const path = fromRaw(raw);
    const before = textOf(parent, path);
    if (before !== textOf(copy, path) && before !== new TextDecoder().decode(await readBlob(db, id)))
      outdated.push({ path, before });
  }
  return outdated;
}

async function planFill(db: Database, options: FillOptions & { parent: string; copy: string }, snapshot: string) {
  const { parent, copy } = options;
  const originals = [...new Set([parent, resolve(options.from), ...(options.originals ?? [])])];
  const taken = filesOf(db, snapshot);
  const hasPython = [...taken.keys()].some((path) => /\.py$|(^|\/)(pyproject\.toml|requirements.*\.txt)$/.test(path));
  if (hasPython) writePythonHook(copy, originals);
  const virtualEnvs = hasPython ? findVirtualEnv(db, parent, originals) : [];
  const above = findModulesAbove(parent);
  const sources = [...(await findIgnored(db, parent, copy, taken)), ...above.toReversed(), ...virtualEnvs];

  // A virtualenv's scripts name it as it was activated, which may be through a symlink.
  const active = virtualEnvs.length > 0 && activeVirtualEnv(db.env);
  const places: Places = [
    [copy, copy],
    ...sources
      .filter(({ source }) => pathWithin(parent, source) === undefined)
      .map(({ source, path }): Places[number] => [source, join(copy, path)]),
    ...originals.map((folder): Places[number] => [folder, copy]),
  ];
  if (active) places.push([active, join(copy, virtualEnvPath(active))]);
  return { sources, above, places: places.sort(([a], [b]) => b.length - a.length) };
}

const scans = new Map<string, Promise<Scan | undefined>>();

/** Copies that are filled at the same time share one look at their parent. */
function scanSource(source: string, isRequired: boolean, earlier?: Scan): Promise<Scan | undefined> {
  const pending =
    scans.get(source) ??
    scan(source, { earlier, skip: NEVER_COPIED, limit: isRequired ? undefined : LIMIT }).finally(() =>
      scans.delete(source),
    );
  scans.set(source, pending);
  return pending;
}

/** False if the task has put a file or a link where one of the path's folders belongs. */
function hasPlace(copy: string, path: string): boolean {
  const look = lookAt(copy);
  return foldersAbove(toRaw(path)).every((above) => look(above)?.isDirectory() ?? true);
}

/** Node would have found these packages by looking upwards. One that is nearer wins, as it does there. */
function linkPackages(copy: string, modules: string): void {
  for (const name of packagesIn(join(copy, modules))) {
    const link = join(copy, "node_modules", name);
    if (!hasPlace(copy, `node_modules/${name}`) || statOf(link)) continue;
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(relative(dirname(link), join(copy, modules, name)), link);
  }
}

/** Adds to the tree from which a merge learns what the copy's ignored files began as. */
function withSmallFiles(db: Database, tree: string | undefined, parent: string, paths: string[]): string | undefined {
  const look = lookAt(parent);
  const files = paths.flatMap((path) => {
    const stats = look(toRaw(path));
    if (!stats?.isFile() || stats.size > MERGEABLE_BYTES) return [];
    const content = unlessUnreadable(() => readFileSync(join(parent, path)));
    return content ? { path: toRaw(path), after: { mode: modeOf(stats), id: writeObject(db, "blob", content) } } : [];
  });
  return files.length > 0 ? edited(db, tree ?? EMPTY, files) : tree;
}
