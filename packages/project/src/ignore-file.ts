import { join } from "node:path";
import { readVitalText } from "./files.ts";
import type { LoadReport } from "./load-report.ts";

/** The rules of a folder's `.rooignore`, which hides itself too. */
export async function loadIgnore(report: LoadReport, folder: string): Promise<string> {
  const path = join(folder, ".rooignore");
  const text = await readVitalText(path);
  if (text === undefined) return "";
  report.loaded("ignore", path);
  // Before one of gitignore's special characters a backslash is an escape, but `folder\*` is far likelier a path.
  const line = text.split("\n").findIndex((rule) => !rule.startsWith("#") && /\\(?![ #!?[\]])/.test(rule));
  if (line >= 0) {
    report.warn(
      `${report.label(path)}:${line + 1}: a rule with a backslash between folders hides nothing. Write / instead.`,
    );
  }
  return `${text}\n/.rooignore`;
}
