import { basename, dirname } from "node:path";
import type { FolderRules } from "@troupe/protocol";
import { pathWithin, rulesForSubfolder } from "@troupe/workspace";
import type { PathDenial } from "./deny-rules.ts";
import { loadIgnore } from "./ignore-file.ts";
import type { LoadReport } from "./load-report.ts";
import { PROTECTED } from "./protect.ts";

/** The folders from `top` down to `folder`. */
export const foldersDown = (top: string, folder: string): string[] =>
  folder === top || folder === dirname(folder) ? [folder] : [...foldersDown(top, dirname(folder)), folder];

/**
 * The rules for paths, counted from `top`, which is that of the repository, and rewritten for each folder on the way
 * down. Deny rules that name absolute paths make the way start at the root.
 */
export async function loadPathRules(
  report: LoadReport,
  top: string,
  denials: readonly PathDenial[],
): Promise<FolderRules & { above: FolderRules[] }> {
  const above: FolderRules[] = [];
  let rules: FolderRules = { folder: "", ignore: "", protect: "" };
  let denied = { ignore: "", readOnly: "" };
  let written = "";
  for (const folder of foldersDown(denials.some((denial) => denial.folder === "/") ? "/" : top, report.root)) {
    const parent = rules;
    if (parent.folder) above.unshift(parent);
    const inherit = (text: string, own = "") => rulesForSubfolder(text, basename(folder) || ".", own);
    const linesOf = (kind: PathDenial["kind"]) =>
      denials.flatMap((denial) => (denial.kind === kind && denial.folder === folder ? denial.line : [])).join("\n");
    written = inherit(written, pathWithin(top, folder) === undefined ? "" : await loadIgnore(report, folder));
    denied = {
      ignore: inherit(denied.ignore, linesOf("ignore")),
      readOnly: inherit(denied.readOnly, linesOf("readOnly")),
    };
    rules = {
      folder,
      // Deny rules come last, where no negation can lift them. Commands are checked only if the workspace has rules,
      // and from here they can still name hidden files above.
      ignore: [written, denied.ignore].filter(Boolean).join("\n") || (parent.ignore && "/.rooignore"),
      protect: folder === top ? PROTECTED.join("\n") : inherit(parent.protect),
      ...(denied.readOnly && { readOnly: denied.readOnly }),
    };
  }
  if (written === "*") report.warn("A .rooignore above the workspace hides all of it, so no tool can use its files.");
  return { ...rules, above };
}
