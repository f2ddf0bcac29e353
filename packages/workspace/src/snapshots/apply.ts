import * as fs from "node:fs";
import { readdir, realpath, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { messageOf } from "@troupe/protocol";
import { onDeath } from "../shell/guard.ts";
import { commit, removeEmptiedFolders, stagedAt, stepsFile } from "./commit.ts";
import { originFile } from "./copy/origin.ts";
import { linksAmong, readTranslation, saveTranslation, type Translation, translateLinks } from "./copy/translate.ts";
import { type Database, keyOf } from "./database.ts";
import { createFile, inTurns } from "./files.ts";
import { MODE } from "./modes.ts";
import { fromRaw, hasCode, onDisk, type RawPath, statOf } from "./paths.ts";
import { plan, type Step } from "./plan.ts";
import { noteUpdate } from "./recent-updates.ts";
import { syncAll } from "./sync.ts";
import { STAGING_PREFIX } from "./take/listing.ts";
import { type Difference, differences } from "./trees.ts";

export type Applied =
  | { applied: true }
  /** Nothing was changed. Snapshot again with these paths included, and merge again. */
  | { applied: false; blocked: string[] };

/** How long a change that a killed process left may take to be finished, before it counts as abandoned. */
const FINISH_MS = 10_000;
const FINISH_POLL_MS = 20;

export async function apply(db: Database, path: string, { from, to }: { from: string; to: string }): Promise<Applied> {
  const folder = await realpath(path);
  const files = differences(db, from, to);
  const job = `${STAGING_PREFIX}${keyOf(from + to)}`;
  await clearAbandoned(folder, job);
  if (files.length === 0) return { applied: true };

  // Inside the folder, because only there is a rename sure to be atomic.
  const staging = join(folder, `${job}-${process.pid}`);
  try {
    const translation = readTranslation(db, folder);
    await stage(db, staging, files, translation);
    const { removals, writes, blocked: inTheWay } = plan(folder, files, translation);
    if (inTheWay.length === 0 && !statOf(originFile(db, folder))) noteUpdate(db, { from, to });
    const blocked = inTheWay.length > 0 ? inTheWay : commitWhole(folder, staging, [...removals, ...writes]);
    if (blocked.length > 0) return { applied: false, blocked: blocked.map(fromRaw) };
    removeEmptiedFolders(folder, files);
    await syncAll([...new Set(files.map(({ path }) => dirname(path)))].map((above) => onDisk(folder, above)));
    return { applied: true };
  } catch (cause) {
    throw new Error(`Could not update ${folder}: ${messageOf(cause)}`, { cause });
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

/** No system call renames several files at once, so a guard takes the remaining steps if this process is killed. */
function commitWhole(folder: string, staging: string, steps: Step[]): RawPath[] {
  if (steps.length <= 1) return commit(folder, staging, steps);
  const script = fileURLToPath(new URL("./finish-commit.worker.js", import.meta.url));
  // Under VS Code, the program that runs Troupe acts as Node only when told to.
  const guard = onDeath('ELECTRON_RUN_AS_NODE=1 exec "$@"', [process.execPath, script, folder, staging]);
  try {
    fs.writeFileSync(stepsFile(staging), JSON.stringify(steps));
    return commit(folder, staging, steps);
  } finally {
    guard.dismiss();
    fs.rmSync(stepsFile(staging), { force: true });
  }
}

async function clearAbandoned(folder: string, job: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const abandoned =
      name.startsWith(STAGING_PREFIX) && (name.startsWith(job) || !isAlive(Number(name.split("-").pop())));
    if (!abandoned) continue;
    const staging = join(folder, name);
    while (isBeingFinished(staging)) await sleep(FINISH_POLL_MS);
    await rm(staging, { recursive: true, force: true });
  }
}

function isBeingFinished(staging: string): boolean {
  const lastStep = statOf(stepsFile(staging)) && statOf(staging)?.mtimeMs;
  return lastStep !== undefined && Math.abs(Date.now() - lastStep) < FINISH_MS;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}

async function stage(db: Database, staging: string, files: Difference[], translation: Translation | undefined) {
  fs.mkdirSync(staging, { mode: 0o700 });
  fs.writeFileSync(join(staging, ".gitignore"), "*\n");
  await inTurns(files, ({ path, after }) => after && createFile(db, stagedAt(staging, path), after));
  const links = translation
    ? await linksAmong(
        db,
        files.map(({ path, after }) => [path, after]),
      )
    : [];
  if (translation && links.length > 0) {
    const staged = links.map((link) => ({ ...link, place: stagedAt(staging, link.path) }));
    saveTranslation(db, await translateLinks(translation, staged));
  }
  // Otherwise a power cut after the rename could leave an empty file in place of the user's.
  const written = files.filter(({ after }) => after && after.mode !== MODE.symlink);
  await syncAll(written.map(({ path }) => stagedAt(staging, path)));
}
