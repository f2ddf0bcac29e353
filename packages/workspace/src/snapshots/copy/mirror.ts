import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { removeFolder } from "../../remove.ts";
import { inTurns } from "../files.ts";
import { statOf } from "../paths.ts";
import { mayHoldPaths, type Places, relocateText, retarget } from "./relocate.ts";
import {
  CLOCK_TICK_MS,
  type FileState,
  isSameState,
  kindOf,
  type Scan,
  scan,
  stateOf,
  unlessUnreadable,
} from "./scan.ts";
import { MANY_FILES, trySystemTool } from "./tools.ts";

/** The files that were copied byte for byte, with the state of both sides just after. */
type Copied = Map<string, { source: FileState; target: FileState }>;

/** What a later mirror needs to build on this one. */
export interface Mirror {
  copied: Copied;
  /** The last scan of the target. */
  seen?: Scan;
}

interface MirrorOptions {
  source: string;
  files: Scan["files"];
  target: string;
  /** What an earlier call left at `target`. Whatever neither side has touched since is kept. */
  earlier?: Mirror;
  places: Places;
  isDependency: boolean;
  /** No file is dated later, so that `make` and its like never take the parent's output for newer than a source. */
  latestMs: number;
  signal?: AbortSignal;
  onFile(): void;
}

/** A larger file is copied on another thread. For a smaller one, the trip there costs more than the copy. */
const LARGE_BYTES = 2 ** 20;
/** A clone shares blocks until either side writes. A hard link would let a write through. */
const CLONE = fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE;

/** Makes `target` hold what `source` does, with whatever led into the parent leading into the copy. */
export async function mirror(options: MirrorOptions): Promise<Mirror> {
  const { source, files, target, places, earlier, signal, onFile } = options;
  const settledMs = Date.now() - CLOCK_TICK_MS;
  const start: Mirror = earlier
    ? { ...earlier, seen: await scan(target, { earlier: earlier.seen }) }
    : ((await startWithCp(options, settledMs)) ?? { copied: new Map() });
  const { folders, copied } = await keepUnchanged(options, start);
  const builds = [...files.keys()].filter((path) => path.endsWith("/CMakeCache.txt")).map((path) => path.slice(0, -14));

  async function copyFile(path: string, state: FileState): Promise<void> {
    const [from, to] = [source + path, target + path];
    const content =
      mayHoldPaths(from, state.size, options.isDependency) && unlessUnreadable(() => fs.readFileSync(from));
    const holdsPaths = content && places.some(([old]) => content.includes(old));
    const isBinary = holdsPaths && content.includes(0);
    // Such a program would load the parent's libraries. The next build makes it again.
    if (isBinary && state.mode & 0o100 && builds.some((build) => path.startsWith(build))) return;

    if (holdsPaths && !isBinary) fs.writeFileSync(to, relocateText(content, places), { mode: state.mode, flag: "wx" });
    else if (state.size < LARGE_BYTES) unlessUnreadable(() => fs.copyFileSync(from, to, CLONE));
    else if (unlessUnreadable(() => fs.accessSync(from, fs.constants.R_OK) ?? true))
      await fs.promises.copyFile(from, to, CLONE);

    unlessUnreadable(() => {
      // An old date also makes sure that any later write shows in the file's state.
      const seconds = Math.min(state.mtimeMs, options.latestMs) / 1000;
      fs.utimesSync(to, seconds, seconds);
      if (!holdsPaths && state.ctimeMs < settledMs) copied.set(path, { source: state, target: stateOf(to) });
    });
  }

  await inTurns(files, ([path, state]) => {
    signal?.throwIfAborted();
    onFile();
    const kind = kindOf(state);
    if (kind === "file") return copied.has(path) ? undefined : copyFile(path, state);
    if (kind === "folder" && !folders.has(path)) {
      fs.mkdirSync(target + path);
      fs.chmodSync(target + path, folderMode(state));
    }
    const end = kind === "link" && unlessUnreadable(() => fs.readlinkSync(source + path));
    return end ? fs.symlinkSync(retarget(source + path, end, places), target + path) : undefined;
  });
  return { copied, seen: start.seen };
}

const folderMode = ({ mode }: FileState): number => mode | 0o700;

/** Lets `cp` do the bulk of a first mirror. What it got right then counts as left by an earlier one. */
async function startWithCp(
  { source, target, files, isDependency, latestMs, signal }: MirrorOptions,
  settledMs: number,
) {
  // Elsewhere `cp` does not clone. And outside dependencies, every file has to be read for paths anyway.
  if (process.platform !== "linux" || !isDependency || files.size <= MANY_FILES) return undefined;
  await trySystemTool("cp", ["-R", "-P", "--preserve=mode,timestamps", "--reflink=auto", source, target], signal);
  const seen = await scan(target);
  const copied: Copied = new Map();
  for (const [path, state] of files) {
    const made = seen?.files.get(path);
    const isWhole = made?.size === state.size && made.mtimeMs === state.mtimeMs && kindOf(made) === "file";
    const isOld = state.ctimeMs < settledMs && state.mtimeMs <= latestMs;
    if (isWhole && isOld && !mayHoldPaths(source + path, state.size, true))
      copied.set(path, { source: state, target: made });
  }
  return { copied, seen };
}

/** Removes from the target all but what is known to be as in the source, and gives that. */
async function keepUnchanged({ files, target }: MirrorOptions, { copied: earlier, seen }: Mirror) {
  const folders = new Set<string>();
  const copied: Copied = new Map();
  await inTurns(seen?.files ?? [], ([path, state]) => {
    // A folder that had to go took its content along.
    if (path !== "" && !folders.has(path.slice(0, path.lastIndexOf("/")))) return undefined;
    const [wanted, was] = [files.get(path), earlier.get(path)];
    const isFolder = kindOf(state) === "folder";
    if (wanted && isFolder && state.mode === folderMode(wanted)) folders.add(path);
    else if (wanted && was && isSameState(wanted, was.source) && isSameState(state, was.target)) copied.set(path, was);
    else return isFolder ? removeFolder(target + path) : fs.unlinkSync(target + path);
    return undefined;
  });
  return { folders, copied };
}

/** Moves a finished mirror into its place. What is there already is the task's own, and stays. */
export function moveIn(from: string, to: string): void {
  const [moved, existing] = [statOf(from), statOf(to)];
  if (moved && !existing) {
    fs.mkdirSync(dirname(to), { recursive: true });
    fs.renameSync(from, to);
  } else if (moved?.isDirectory() && existing?.isDirectory()) {
    for (const name of fs.readdirSync(from)) moveIn(join(from, name), join(to, name));
  }
}
