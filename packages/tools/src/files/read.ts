import { readFileSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { SMALL_FILE_BYTES } from "@troupe/workspace";
import { ToolError } from "../outcome.ts";
import type { Place } from "./places.ts";
import { TextFile } from "./text-file.ts";

const MEGABYTE = 2 ** 20;
export const MAX_FILE_BYTES = 32 * MEGABYTE;

const NOT_A_FILE = {
  missing: "does not exist. Find the right path with list_files or search_files.",
  folder: "is a folder. See what it holds with list_files.",
  special: "is not a regular file.",
};

export async function readBytes({ absolute, path, type }: Place): Promise<Buffer> {
  if (type !== "file") throw new ToolError(`${path} ${NOT_A_FILE[type]}`);
  const { size } = statSync(absolute);
  if (size <= SMALL_FILE_BYTES) return readFileSync(absolute);
  if (size <= MAX_FILE_BYTES) return readFile(absolute);
  throw new ToolError(
    `${path} is too large: ${Math.ceil(size / MEGABYTE)} MB, and the limit is ${MAX_FILE_BYTES / MEGABYTE} MB. ` +
      "Use search_files or a command on it.",
  );
}

export async function readText(place: Place): Promise<TextFile> {
  const bytes = await readBytes(place);
  const file = TextFile.from(bytes, place.encoding);
  if (!file) throw new ToolError(`${place.path} is a binary file of ${bytes.length} bytes, not text.`);
  return file;
}
