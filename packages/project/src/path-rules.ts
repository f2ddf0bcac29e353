import { join } from "node:path";
import type { FolderRules } from "@troupe/protocol";
import { pathWithin, rulesForSubfolder, topAbove } from "@troupe/workspace";
import { loadIgnore } from "./ignore-file.ts";
import type { LoadReport } from "./load-report.ts";
import { PROTECTED } from "./protect.ts";

/** The ignore and protect rules, counted from the top of the repository and rewritten for each folder on the way down. */
export async function loadPathRules(report: LoadReport): Promise<FolderRules & { above: FolderRules[] }> {
  const top = topAbove(report.root) ?? report.root;
  const above: FolderRules[] = [];
  let rules = { folder: top, ignore: await loadIgnore(report, top), protect: PROTECTED.join("\n") };
  for (const name of pathWithin(top, report.root)?.split("/").filter(Boolean) ?? []) {
    above.unshift(rules);
    const folder = join(rules.folder, name);
    const ignore = rulesForSubfolder(rules.ignore, name, await loadIgnore(report, folder));
    // Commands are checked only if the workspace has rules, and from here they can still name hidden files above.
    rules = {
      folder,
      ignore: ignore || (rules.ignore && "/.rooignore"),
      protect: rulesForSubfolder(rules.protect, name),
    };
  }
  if (rules.ignore === "*")
    report.warn("A .rooignore above the workspace hides all of it, so no tool can use its files.");
  return { ...rules, above };
}
