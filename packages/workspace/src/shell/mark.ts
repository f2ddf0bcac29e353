// A daemon leaves its command's session, so on Linux it is found by a mark that every descendant inherits.
// The mark is in a variable, and also in the limit on file locks, which Linux shows but does not enforce:
// some daemons clear their environment, and others, such as Redis and nginx, write their title over it.
import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";

export const MARK_VARIABLE = "TROUPE_PROCESS_MARK";

export const newMark = (): string => String(randomInt(2 ** 30, 2 ** 31));

/** Shell code that sets the limit, which bash and dash name differently. */
export const setLimit = (value: string): string => `{ ulimit -S -x ${value} || ulimit -S -w ${value}; } 2>/dev/null`;

/** An extended regular expression that matches in a marked process's `limits` or `environ`. */
export const markPattern = (mark: string): string => `(Max file locks +|${MARK_VARIABLE}=)${mark}`;

export const hasMark = (pid: string, mark: string): boolean =>
  ["limits", "environ"].some((file) => new RegExp(markPattern(mark)).test(readProc(pid, file)));

/** Empty for a process that has ended, or is someone else's. */
export function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}
