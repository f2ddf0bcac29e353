import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { ConfigFolder } from "./config-folder.ts";
import { readText } from "./files.ts";

const MAX_DEPTH = 5;
const CODE = /^ *(`{3,}|~{3,})[\s\S]*?^ *\1|`[^`\n]*`/gm;
const IMPORT = /(?<![^\s(*])@((?:\\ |\S)+)/g;

export interface RuleFile {
  dir: ConfigFolder;
  path: string;
  text: string;
}

/** The files that `@path` names in a rule, and in those, each once. A word that names no file is only a word. */
export async function importsOf(rule: RuleFile, home: string): Promise<RuleFile[]> {
  const { dir } = rule;
  const seen = new Set([realpathSync.native(rule.path)]);
  const queue = [{ ...rule, depth: 0 }];
  for (const { path: from, text, depth } of queue) {
    for (const path of depth < MAX_DEPTH ? pathsIn(text, dirname(realpathSync.native(from)), home) : []) {
      if (seen.has(path)) continue;
      seen.add(path);
      if (!dir.admitsImport(from, path)) continue;
      const imported = await readText(path).catch((error) => void dir.report.unreadable("import", path, error));
      if (imported?.includes("\0")) dir.report.skipped("import", path, "it is not text");
      else if (imported?.trim()) queue.push({ dir, path, text: imported.trim(), depth: depth + 1 });
    }
  }
  return queue.slice(1);
}

function pathsIn(text: string, folder: string, home: string): string[] {
  return [...text.replace(CODE, " ").matchAll(IMPORT)].flatMap(([, word = ""]) => {
    const written = word.replaceAll("\\ ", " ");
    const path = [written, written.replace(/#.*|[.,;:!?)*]+$/, "")]
      .map((name) => (name.startsWith("~/") ? join(home, name.slice(2)) : resolve(folder, name)))
      .find((candidate) => existsSync(candidate) && statSync(candidate).isFile());
    return path ? realpathSync.native(path) : [];
  });
}
