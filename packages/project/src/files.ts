import { existsSync } from "node:fs";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { messageOf, UsageError } from "@troupe/protocol";

const MAX_FILE_BYTES = 1024 * 1024;

export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes).replace(/\r\n?/g, "\n");

/** A file's text with LF line ends, or `undefined` if there is no such file. */
export async function readText(path: string): Promise<string | undefined> {
  // Most of the files looked for are absent, and this finds that out without a trip to the thread pool.
  if (!existsSync(path)) return undefined;
  const stats = await stat(path);
  if (stats.isDirectory()) return undefined;
  if (!stats.isFile()) throw new Error("it is not a regular file");
  if (stats.size > MAX_FILE_BYTES) throw new Error("it is larger than 1 MB");
  return decodeText(await readFile(path));
}

/** For a file that it would be unsafe to run without, such as one that holds deny rules. */
export const readVitalText = (path: string): Promise<string | undefined> =>
  readText(path).catch((error) => {
    throw new UsageError(`${path} cannot be read: ${messageOf(error)}`);
  });

/** The paths of what a folder holds, sorted; none if it is no folder. */
export async function entriesOf(folder: string): Promise<string[]> {
  if (!existsSync(folder) || !(await stat(folder)).isDirectory()) return [];
  return (await readdir(folder)).sort().map((name) => join(folder, name));
}

/** Every file under `folder`, through links, visiting each real folder once. It throws past `limit` entries. */
export async function filesUnder(
  folder: string,
  limit: number,
  mayEnter: (folder: string) => Promise<boolean> = async () => true,
): Promise<string[]> {
  const files: string[] = [];
  const visited = new Set<string>();
  const queue = [folder];
  for (const path of queue) {
    if (queue.length > limit + 1) throw new Error(`it holds more than ${limit} entries`);
    if (!existsSync(path)) continue;
    const stats = await stat(path);
    if (stats.isFile()) files.push(path);
    if (!stats.isDirectory()) continue;
    const real = await realpath(path);
    if (visited.has(real) || !(await mayEnter(path))) continue;
    visited.add(real);
    for (const entry of await entriesOf(path)) queue.push(entry);
  }
  return files;
}
