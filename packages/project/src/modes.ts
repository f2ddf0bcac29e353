import type { Mode } from "@troupe/protocol";
import { loadAgents } from "./agents.ts";
import { BUILT_IN_MODES } from "./built-in-modes.ts";
import type { ConfigFolder } from "./config-folder.ts";
import { locationsOf } from "./conventions.ts";
import { describeError, isRecord } from "./document.ts";
import type { FrontMatterHooks } from "./hooks.ts";
import { ModeEntry, toMode } from "./mode-schema.ts";

/** Project over global over built-in, as whole records. An override keeps the place of the mode that it replaces. */
export async function loadModes(
  config: ConfigFolder,
  dirs: readonly ConfigFolder[],
  hooks: FrontMatterHooks,
): Promise<Mode[]> {
  const custom = await readModes(config, config.path("custom_modes.yaml"));
  for (const { dir, path } of locationsOf("modes", dirs)) custom.push(...(await readModes(dir, path)));
  const all = [...BUILT_IN_MODES, ...custom, ...(await loadAgents(dirs, custom, hooks))];
  return [...new Map(all.map((mode) => [mode.slug, mode])).values()];
}

async function readModes(dir: ConfigFolder, file: string): Promise<Mode[]> {
  const document = await dir.document("mode", file);
  if (!document) return [];
  const { data } = document;
  if (isRecord(data) && Object.keys(data).length === 0) return [];
  const [entries, path] = isRecord(data) ? [data.customModes, ["customModes"]] : [data, []];
  if (!Array.isArray(entries)) {
    dir.report.rejected("mode", file, `${document.placeOf(path)}: expected a list under customModes`);
    return [];
  }

  const modes: Mode[] = [];
  for (const [index, entry] of entries.entries()) {
    const { data: mode, error } = ModeEntry.safeParse(entry);
    if (error) {
      const slug = isRecord(entry) && typeof entry.slug === "string" ? entry.slug : `#${index + 1}`;
      dir.report.rejected("mode", file, describeError(document, error, [...path, index]), slug);
    } else if (modes.some(({ slug }) => slug === mode.slug)) {
      const place = document.placeOf([...path, index]);
      dir.report.rejected("mode", file, `${place}: an earlier mode has the same slug`, mode.slug);
    } else {
      modes.push(toMode(mode, dir.source));
      dir.report.loaded("mode", file, mode.slug);
    }
  }
  return modes;
}
