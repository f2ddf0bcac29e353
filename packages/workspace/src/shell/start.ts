import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { delimiter, isAbsolute, join } from "node:path";
import type { Duplex } from "node:stream";
import { Masker } from "../masker.ts";
import { type ProcessGroup, superviseGroup } from "./group.ts";
import { MARK_VARIABLE, newMark, setLimit } from "./mark.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface StartOptions {
  cwd: string;
  env: Environment;
  /** Gets stdout and stderr as one stream, for as long as anything that the command started writes to them. */
  onOutput(bytes: Buffer): void;
  /** Masks the output first, so that no later cut can leave half a secret. */
  masker?: Masker;
  /** A program and its arguments, such as a sandbox, to which the shell's command line is appended. */
  launcher?: readonly string[];
}

export interface RunningCommand extends ProcessGroup {
  /** The exit code, as soon as the command itself has ended and its output has been delivered. */
  exited: Promise<number>;
}

/** A command that goes on in the background after the task that started it, such as a development server. */
export interface Server {
  id: string;
  command: string;
  /** Absent if the user ran the command. */
  taskId?: string;
  /** Milliseconds since 1970. */
  startedAt: number;
  /** The start and the end of what it has printed. */
  output(): string;
}

/** Nobody is there to page or to edit. `true` accepts the text that git proposes, as `git rebase --continue` needs. */
const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: undefined,
  GIT_TERMINAL_PROMPT: "0",
};
const KILLED = 137;

/**
 * The exit code follows the output down the same pipe, so that we know when we have it all even though a background
 * child still holds the pipe. `cat` makes that a real pipe: ours is a socket, which `> /dev/stderr` cannot open.
 * If we leave and the command is to stay, the second `cat` takes its output, so that no broken pipe kills it.
 * The traps let both outlast a SIGTERM, to pass on the command's last words. The mark comes once the group is guarded.
 * The command comes in a variable: as an argument, it would make the supervisor a match for the command's `pkill -f`.
 */
const SUPERVISOR = `read -r troupe_mark <&3 || exit; exec 3<&-; trap : TERM
set -- "$@" "$TROUPE_COMMAND"; unset TROUPE_COMMAND; ${setLimit(`"$${MARK_VARIABLE}"`)}
{ trap : TERM; "$@"; printf '\\0%s%03d' "$troupe_mark" $?; } 2>&1 | { trap '' TERM; command -p cat || command -p cat >/dev/null; }`;

export const findProgram = (name: string, env: Environment): string | undefined =>
  (env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => isAbsolute(path) && existsSync(path));

/** Starts a shell command in its own process group, with no terminal and no input. It ends with this process, unless it is disowned. */
export async function startCommand(command: string, options: StartOptions): Promise<RunningCommand> {
  const { cwd, env, onOutput, masker = new Masker([]), launcher = [] } = options;
  const shell = findProgram("bash", env) ?? "/bin/sh";
  const mark = randomBytes(8).toString("hex");
  const processMark = newMark();
  // The supervisor runs outside a sandbox, so it must not come from a PATH that a confined command can write to.
  const supervisor = launcher.length > 0 ? "/bin/sh" : shell;
  const child = spawn(supervisor, ["-c", SUPERVISOR, "troupe", ...launcher, shell, "-c"], {
    cwd,
    // CDPATH would take `cd sub` to another folder than the one that the command rules judged.
    env: { ...env, ...UNATTENDED, CDPATH: undefined, PWD: cwd, TROUPE_COMMAND: command, [MARK_VARIABLE]: processMark },
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
  });
  if (child.pid === undefined) throw (await once(child, "error"))[0];

  const closed = once(child, "close");
  const exited = new Promise<number>((resolve) => {
    const output = masker.stream(onOutput);
    const end = (code: number) => {
      output.flush();
      resolve(code);
    };
    child.stdout?.on("data", splitAtExitCode(mark, output.write, end));
    void closed.then(() => end(KILLED));
  });
  const group = superviseGroup(child.pid, processMark, closed);
  (child.stdio[3] as Duplex)
    .on("error", () => {})
    .resume()
    .end(`${mark}\n`);
  const disown = () => {
    group.disown();
    for (const handle of [child, child.stdout as Socket]) handle.unref();
  };
  return { exited, ...group, disown };
}

/** Passes output on, less the supervisor's last word, which may arrive in pieces. */
function splitAtExitCode(mark: string, onOutput: (bytes: Buffer) => void, onExit: (code: number) => void) {
  const opening = Buffer.from(`\0${mark}`);
  const length = opening.length + 3;
  const pass = (bytes: Buffer) => bytes.length > 0 && onOutput(bytes);
  let held: Buffer = Buffer.alloc(0);

  return (chunk: Buffer): void => {
    const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    const at = bytes.indexOf(opening);
    if (at >= 0 && at + length <= bytes.length) {
      held = Buffer.alloc(0);
      pass(bytes.subarray(0, at));
      onExit(Number(bytes.toString("latin1", at + opening.length, at + length)));
      pass(bytes.subarray(at + length));
      return;
    }
    const lastNul = bytes.lastIndexOf(0);
    const safe = lastNul >= 0 && bytes.length - lastNul < length ? lastNul : bytes.length;
    held = bytes.subarray(safe);
    pass(bytes.subarray(0, safe));
  };
}
