import { createHash, hash } from "node:crypto";
import { createReadStream, readFileSync, statSync } from "node:fs";
import { isMissing } from "./paths.ts";

/** Up to here, reading at once blocks for less time than four trips to the thread pool cost. */
export const SMALL_FILE_BYTES = 64 * 1024;

export const hashOf = (bytes: Uint8Array | string): string => hash("sha256", bytes);

/** The `hashOf` a file's content, or `null` if there is no file at `path`. */
export async function hashFile(path: string): Promise<string | null> {
  try {
    const stats = statSync(path);
    // Opening a pipe or a device could wait for ever.
    if (!stats.isFile()) return null;
    if (stats.size <= SMALL_FILE_BYTES) return hashOf(readFileSync(path));
    const whole = createHash("sha256");
    for await (const chunk of createReadStream(path)) whole.update(chunk);
    return whole.digest("hex");
  } catch (error) {
    if (isMissing(error)) return null;
    throw error;
  }
}
