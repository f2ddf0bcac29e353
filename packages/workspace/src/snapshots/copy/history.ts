import { copyFile, cp, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Database } from "../database.ts";
import { line } from "../git.ts";
import { objectFile, writeCommit } from "../objects.ts";
import { unlessMissing } from "../paths.ts";
import { findRepository, type Repository, unlessBroken } from "../repository.ts";
import { ALWAYS_IGNORED } from "../take/listing.ts";
import { inheritedRules } from "./excludes.ts";
import { addWrapper } from "./git-wrapper.ts";
import { addSettings, inheritAttributes, inheritMarks, inheritSettings, type Source, type Target } from "./settings.ts";
import { readStart, type Start, writeStart } from "./start.ts";

const SUBFOLDER_COMMITS = 50;

/** Maintenance would outlive the command that started it, and perhaps the copy. */
const NO_MAINTENANCE = Object.entries({ "gc.auto": "0", "maintenance.auto": "false" });

/** A snapshot has the bytes that were on disk, so a commit of it must be checked out with no conversion. */
const NO_CONVERSION = "* -text -eol -filter -ident -working-tree-encoding\n";

interface History extends Source {
  objectFormat: string;
  head: string | undefined;
}

/** Gives a copy a repository of its own, which reads the parent's objects and can write to nothing of the parent's. */
export async function createRepository(
  db: Database,
  { parent, folder, snapshot }: { parent: string | undefined; folder: string; snapshot: string },
): Promise<void> {
  const source = parent ? await unlessBroken(findRepository(db, parent).then(describe)) : undefined;
  const gitDir = join(folder, ".git");
  // Refs are written below as files, whatever a newer git would choose.
  const env = { GIT_DEFAULT_REF_FORMAT: "files" };
  const target: Target = { gitDir, git: (args, input) => db.run(args, { cwd: folder, env, input }) };
  const format = source?.head ? source.objectFormat : "sha1";
  await target.git(["init", "--quiet", "--template=", "--initial-branch=main", `--object-format=${format}`]);
  await mkdir(join(gitDir, "info"), { recursive: true });
  await addSettings(target, NO_MAINTENANCE);
  if (source) await inheritSettings(source, target);
  const rules = source ? await inheritedRules(source, join(source.gitDir, "info", "exclude")) : [];
  await writeFile(join(gitDir, "info", "exclude"), [...rules, ...ALWAYS_IGNORED, ""].join("\n"));

  const start = source?.head ? await borrowHistory(db, source, target) : await commitSnapshot(db, snapshot, target);
  await target.git(["-c", "core.protectNTFS=false", "read-tree", "HEAD"]);
  if (source?.head) await inheritMarks(source, target);
  await addWrapper(gitDir);
  await writeStart(gitDir, start);
}

async function borrowHistory(db: Database, source: History, target: Target): Promise<Start> {
  await borrow(target, source.gitDir);
  await inheritAttributes(source, target, db.env);
  const refs = await (source.prefix ? replaySubfolder : shareHistory)(source, target);
  return { ...refs, snapshot: (await readStart(source.gitDir))?.snapshot, isSynthetic: false };
}

async function commitSnapshot(db: Database, snapshot: string, target: Target): Promise<Start> {
  await borrow(target, db.path);
  await writeFile(join(target.gitDir, "info", "attributes"), NO_CONVERSION);
  const commit = writeCommit(db, snapshot, "Files at the start of the task");
  // The copy's own, because nothing in the store keeps a commit from being collected.
  await cp(objectFile(db.path, commit), objectFile(target.gitDir, commit));
  await writeFile(join(target.gitDir, "refs", "heads", "main"), `${commit}\n`);
  return { commit, tips: [], snapshot, isSynthetic: true };
}

async function describe(repository: Repository | undefined): Promise<History | undefined> {
  if (!repository) return undefined;
  const facts = ["--path-format=absolute", "--git-common-dir", "--show-object-format"];
  const output = await repository.git(["rev-parse", ...facts, "--quiet", "--verify", "HEAD"], { allow: [1] });
  const [gitDir = "", objectFormat = "", head] = line(output).split("\n");
  if (!head || !repository.prefix) return { ...repository, gitDir, objectFormat, head };
  const committed = await repository.git(["ls-tree", "--name-only", "HEAD"]);
  return { ...repository, gitDir, objectFormat, head: committed.length > 0 ? head : undefined };
}

const borrow = (target: Target, gitDir: string): Promise<void> =>
  writeFile(join(target.gitDir, "objects", "info", "alternates"), `${join(gitDir, "objects")}\n`);

async function shareHistory(source: History, target: Target) {
  const [refs, branch] = await Promise.all([
    source.git(["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"]),
    source.git(["symbolic-ref", "--quiet", "HEAD"], { allow: [1] }).then(line),
    unlessMissing(copyFile(join(source.gitDir, "shallow"), join(target.gitDir, "shallow"))),
  ]);
  await writeFile(join(target.gitDir, "packed-refs"), refs);
  await writeFile(join(target.gitDir, "HEAD"), branch ? `ref: ${branch}\n` : `${source.head}\n`);
  return { commit: String(source.head), tips: [...new Set(refs.toString().match(/^\w+/gm))] };
}

/** The top of the copy is a subfolder of the repository, so its recent commits are made again with that as their top. */
async function replaySubfolder(source: Source, target: Target) {
  const format = "--format=%H%x00author %an <%ae> %ad%ncommitter %cn <%ce> %cd%x00%B%x00";
  const options = ["--first-parent", "--reverse", `--max-count=${SUBFOLDER_COMMITS}`, "--date=raw", "--encoding=UTF-8"];
  const log = await source.git(["rev-list", "--no-commit-header", format, ...options, "HEAD", "--", "."]);
  const commits = [...log.toString().matchAll(/(\w+)\0([^\0]*)\0([^\0]*)\0/g)];
  const input = commits.map(([, id]) => `${id}:${source.prefix}\n`).join("");
  const trees = line(await source.git(["cat-file", "--batch-check"], { input })).split("\n");
  const stream = commits.map(([, , people, message = ""], n) => {
    const [tree, type] = trees[n]?.split(" ") ?? [];
    const content = type === "tree" ? `M 040000 ${tree} ""` : "deleteall";
    return `commit refs/heads/main\n${people}\ndata ${Buffer.byteLength(message)}\n${message}\n${content}\n\n`;
  });
  // A reflog would be taken for a sign that the task has used git.
  const noReflog = ["-c", "core.logAllRefUpdates=false"];
  await target.git([...noReflog, "fast-import", "--quiet", "--date-format=raw-permissive"], stream.join(""));
  return { commit: line(await target.git(["rev-parse", "HEAD"])), tips: [] };
}
