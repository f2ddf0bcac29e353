import { join } from "node:path";
import { readVitalText } from "./files.ts";
import type { Survey } from "./survey.ts";

/** The rules of a folder's `.rooignore`, which hides itself too. */
export async function loadIgnore(survey: Survey, folder: string): Promise<string> {
  const path = join(folder, ".rooignore");
  const text = await readVitalText(path);
  if (text === undefined) return "";
  survey.loaded("ignore", path);
  // Before one of gitignore's special characters a backslash is an escape, but `folder\*` is far likelier a path.
  const line = text.split("\n").findIndex((rule) => !rule.startsWith("#") && /\\(?![ #!?[\]])/.test(rule));
  if (line >= 0) {
    survey.warn(
      `${survey.label(path)}:${line + 1}: a rule with a backslash between folders hides nothing. Write / instead.`,
    );
  }
  return `${text}\n/.rooignore`;
}
