import { basename, relative } from "node:path";
import { hashFile } from "@troupe/workspace";
import type { ConfigFolder } from "./config-folder.ts";
import { locationsOf } from "./conventions.ts";
import { filesUnder } from "./files.ts";
import { hashOfLines } from "./trust-store.ts";

const MAX_FOLDER_ENTRIES = 20_000;

/** The files in `.roo/tools` that may be loaded, the user's before the project's. */
export async function findCustomTools(dirs: readonly ConfigFolder[]): Promise<string[]> {
  const files: string[] = [];
  for (const { dir, path: folder } of locationsOf("tools", dirs)) {
    const tools = (await dir.entries("tool", folder)).filter((path) => /(?<!\.d)\.ts$|\.js$/.test(path));
    if (tools.length === 0 || (dir.source === "project" && !(await isTrusted(dir, folder, tools)))) continue;
    for (const path of tools) dir.report.loaded("tool", path);
    files.push(...tools);
  }
  return files;
}

async function isTrusted({ report }: ConfigFolder, folder: string, tools: readonly string[]): Promise<boolean> {
  try {
    const hash = report.trusted ? await hashOfFolder(folder) : null;
    return report.grants("tool", folder, `custom tools (${tools.map((path) => basename(path)).join(", ")})`, hash);
  } catch (error) {
    report.unreadable("tool", folder, error);
    return false;
  }
}

/** A tool may import anything beside it, so all of it counts. */
async function hashOfFolder(folder: string): Promise<string> {
  const lines: string[] = [];
  for (const path of await filesUnder(folder, MAX_FOLDER_ENTRIES)) {
    lines.push(JSON.stringify([relative(folder, path), await hashFile(path)]));
  }
  return hashOfLines(lines);
}
