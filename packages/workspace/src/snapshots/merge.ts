import { appendFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Database, layOutRepository } from "./database.ts";
import { inTurns } from "./files.ts";
import { GitError } from "./git.ts";
import { checked, readBlob, writeCommit } from "./objects.ts";
import { foldersAbove, fromRaw, type RawPath, records } from "./paths.ts";
import { type Difference, differences, edited, MODE } from "./trees.ts";
import { unionAttributes } from "./union.ts";

export interface MergeOptions {
  owner: string;
  base: string;
  parent: string;
  child: string;
  /** The folder that is merged into. Where its attributes say `merge=union`, the lines of both sides are kept. */
  folder?: string;
  /** Leave the parent's version wherever there is a conflict, with no markers and nothing moved aside. */
  keepParent?: boolean;
}

export interface Conflict {
  path: string;
  kind: "text" | "binary" | "symlink" | "mode" | "modify/delete" | "file/folder" | "rename";
  /** Whether the merged file has markers. If not, the two versions are in the parent's and the child's snapshot. */
  markers: boolean;
  /** Other paths involved: a renamed file's names, or where a version was moved aside in the merged snapshot. */
  related: string[];
  /** What each side did, and what the merged snapshot holds, in a sentence or two. */
  detail: string;
}

export interface Merged {
  snapshot: string;
  conflicts: Conflict[];
}

/** No file can hold the id of a snapshot that it is in, so markers labelled with one are never a file's own lines. */
const label = (side: string, parent: string): string => `${side}-${parent.slice(0, 8)}`;

export async function filesWithMarkers(db: Database, snapshot: string, parent: string): Promise<string[]> {
  const marker = new RegExp(`^(<{7,}|>{7,}) ${label("(parent|child)", checked(parent))}`, "m");
  const marked: string[] = [];
  await inTurns(differences(db, parent, snapshot), async ({ path, after }) => {
    const content = after && (await readBlob(db, after.id));
    if (content?.includes(label("", parent)) && marker.test(content.toString("latin1"))) marked.push(fromRaw(path));
  });
  return marked;
}

export async function merge(db: Database, options: MergeOptions): Promise<Merged> {
  const { owner, base, parent, child } = options;
  const clean = (snapshot: string): Merged => ({ snapshot: db.keep(owner, snapshot), conflicts: [] });
  if (checked(parent) === checked(child)) return clean(parent);

  const [ours, theirs] = [differences(db, base, parent), differences(db, base, child)];
  if (!reachesInto(ours, theirs) && !reachesInto(theirs, ours)) return clean(edited(db, parent, theirs));

  const paths = [...ours, ...theirs].map(({ path }) => path);
  const attributes = options.folder ? await unionAttributes(db, options.folder, paths) : "";
  const [snapshot = "", ...report] = await mergeTrees(db, { base, parent, child }, attributes);
  if (report.length === 0) return clean(snapshot);
  db.keep(owner, snapshot);
  const conflicts = conflictsIn(report, new Set(await filesWithMarkers(db, snapshot, parent)));
  return {
    snapshot: options.keepParent ? db.keep(owner, around(db, conflicts, parent, snapshot)) : snapshot,
    conflicts,
  };
}

/** The parent with those changes of a merge that are in no conflict, nor above or below one. */
function around(db: Database, conflicts: Conflict[], parent: string, merged: string): string {
  const paths = conflicts.flatMap(({ path, related }) => [path, ...related]).map((path) => `${path}/`);
  const isClear = (path: string) => !paths.some((other) => path.startsWith(other) || other.startsWith(path));
  const clear = differences(db, parent, merged).filter(({ path }) => isClear(`${fromRaw(path)}/`));
  return edited(db, parent, clear);
}

/** Whether one side changed a path that the other changed too, or one below it. A rename changes both its paths. */
function reachesInto(side: Difference[], other: Difference[]): boolean {
  const taken = new Set(other.map(({ path }) => path));
  return side.some(({ path }) => taken.has(path) || foldersAbove(path).some((above) => taken.has(above)));
}

/** Git 2.39 merges only commits and labels markers with branch names, so each merge gets branches of its own. */
function mergeTrees(
  db: Database,
  { base, parent, child }: Pick<MergeOptions, "base" | "parent" | "child">,
  attributes: Buffer | string,
): Promise<string[]> {
  return db.withScratch(async (scratch) => {
    await layOutRepository(scratch);
    await appendFile(join(scratch, "info", "attributes"), attributes);
    const options = { cwd: scratch, env: { GIT_DIR: scratch, GIT_OBJECT_DIRECTORY: join(db.path, "objects") } };
    const root = writeCommit(db, base, "base");
    const branches = await Promise.all(
      Object.entries({ parent, child }).map(async ([side, tree]) => {
        const branch = label(side, parent);
        await writeFile(join(scratch, "refs", "heads", branch), writeCommit(db, tree, side, root));
        return branch;
      }),
    );
    const output = records(await db.run(["merge-tree", "--write-tree", "-z", ...branches], { ...options, allow: [1] }));
    if (output.length === 0) throw new GitError(`git merge-tree could not merge ${child} into ${parent}`);
    return output;
  });
}

/** Git may say several things about one file; the first that matches here names its conflict. */
const KINDS: [RegExp, Conflict["kind"]][] = [
  [/file\/directory/, "file/folder"],
  [/rename/, "rename"],
  [/distinct/, "symlink"],
  [/modify\/delete/, "modify/delete"],
  [/binary/, "binary"],
];

const KEPT_PARENTS = "Both sides changed it in different ways. The parent's version is in place.";

function conflictsIn(report: string[], marked: Set<string>): Conflict[] {
  const divider = report.indexOf("");
  const modes = new Map(
    report.slice(0, divider).map((stage) => [stage.slice(stage.indexOf("\t") + 1), stage.slice(0, 6)]),
  );
  return groupsOf(notesIn(report.slice(divider + 1))).map((notes) => {
    const paths = [...new Set(notes.flatMap((note) => note.paths))];
    const path = paths.find((name) => !/~(parent|child)-[0-9a-f]{8}(_\d+)?$/.test(name)) ?? paths[0] ?? "";
    const markers = paths.some((name) => marked.has(fromRaw(name)));
    const named = KINDS.find(([pattern]) => notes.some(({ type }) => pattern.test(type)))?.[1];
    const kind = named ?? (markers ? "text" : modes.get(path) === MODE.symlink ? "symlink" : "mode");
    const related = paths.filter((name) => name !== path).map(fromRaw);
    const said = notes.map(({ message }) => fromRaw(message).trim());
    if (named === "symlink") said.push(`See ${related.join(" and ")}.`);
    const gitSaysLittle = kind === "binary" || (!named && !markers);
    return {
      path: fromRaw(path),
      kind,
      markers,
      related,
      detail: gitSaysLittle ? KEPT_PARENTS : said.join(" "),
    };
  });
}

interface Note {
  paths: RawPath[];
  type: string;
  message: string;
}

/** Each note is a count, that many paths, a type and a message. */
function notesIn(fields: string[]): Note[] {
  const notes: Note[] = [];
  for (let at = 0; at < fields.length; at += Number(fields[at]) + 3) {
    const end = at + 1 + Number(fields[at]);
    notes.push({ paths: fields.slice(at + 1, end), type: fields[end] ?? "", message: fields[end + 1] ?? "" });
  }
  return notes.filter(({ type }) => type.startsWith("CONFLICT"));
}

/** Notes that share a path are about one conflict. */
function groupsOf(notes: Note[]): Note[][] {
  const groups = new Map<RawPath, Note[]>();
  for (const note of notes) {
    const group = note.paths.map((path) => groups.get(path)).find(Boolean) ?? [];
    group.push(note);
    for (const path of note.paths) if (!groups.has(path)) groups.set(path, group);
  }
  return [...new Set(groups.values())];
}
