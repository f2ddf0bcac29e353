import * as z from "zod";
import type { ConfigFolder } from "./config-folder.ts";
import { locationsOf } from "./conventions.ts";
import { type Document, parseAs } from "./document.ts";
import { readVitalText } from "./files.ts";

const Rules = z.array(z.string()).optional();

const Fields = z.looseObject({
  permissions: z.looseObject({ deny: Rules, ask: Rules }).optional(),
  hooks: z.unknown().optional(),
  disableAllHooks: z.boolean().optional(),
  disabledMcpjsonServers: z.array(z.string()).optional(),
});

export interface ClaudeSettings extends Pick<z.infer<typeof Fields>, keyof typeof Fields.shape> {
  isClaudes: true;
  dir: ConfigFolder;
  path: string;
  document: Document;
}

/** Claude Code's settings files in these folders. They hold deny rules, so one that cannot be read stops the run. */
export async function readClaudeSettings(dirs: readonly ConfigFolder[]): Promise<ClaudeSettings[]> {
  const files: ClaudeSettings[] = [];
  for (const { dir, path } of locationsOf("settings", dirs).filter(({ dir, path }) => dir.has(path))) {
    const { document, data } = parseAs(Fields, dir.report.label(path), await readVitalText(path));
    const unread = [
      ...Object.keys(data).filter((key) => !(key in Fields.shape) && key !== "$schema"),
      ...Object.keys(data.permissions ?? {}).flatMap((key) =>
        key === "deny" || key === "ask" ? [] : `permissions.${key}`,
      ),
    ];
    if (unread.length > 0) dir.report.skipped("other", path, "Troupe has settings of its own", unread.join(", "));
    files.push({ ...data, isClaudes: true, dir, path, document });
  }
  return files;
}
