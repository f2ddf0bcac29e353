// Edits the modes in the user's `custom_modes.yaml`.
import { basename, join } from "node:path";
import { type Mode, UsageError } from "@troupe/protocol";
import { childOf } from "./edit.ts";
import { checkedForm } from "./form.ts";
import { type Env, locations } from "./locations.ts";
import { ModeEntry } from "./mode-schema.ts";
import type { Project } from "./project.ts";
import { save, UserFile } from "./user-file.ts";

const FILE = "custom_modes.yaml";
const LIST = "customModes";

/** The slugs of the modes that are built in or from that file. Any other file's mode would win over an edit. */
export function editableModes({ modes, sources }: Project): string[] {
  const loaded = sources.filter(({ kind, skipped }) => kind === "mode" && !skipped);
  const lastFileOf = (slug: string) => loaded.findLast(({ name }) => name === slug)?.file ?? "";
  const isEditable = ({ slug, source }: Mode) =>
    source === "built-in" || (source === "global" && basename(lastFileOf(slug)) === FILE);
  return modes.filter(isEditable).map(({ slug }) => slug);
}

async function changeModes(
  env: Env,
  slug: string,
  change: (file: UserFile, entries: unknown[], index: number) => void,
) {
  const file = await UserFile.open(join(locations(env).configDir, FILE));
  const entries = file.get(LIST) ?? [];
  if (Array.isArray(file.get()) || !Array.isArray(entries)) {
    throw new UsageError(`${file.path} has no list under ${LIST}, so edit it by hand.`);
  }
  change(
    file,
    entries,
    entries.findIndex((entry) => childOf(entry, "slug") === slug),
  );
  const text = await file.render();
  if (text !== undefined) await save(file.path, text);
}

/** Adds the mode, or changes the user's of that slug. Whatever else its entry says stays. */
export async function saveUserMode(env: Env, mode: Omit<Mode, "source" | "model">): Promise<void> {
  const { slug, name, roleDefinition, description, whenToUse, customInstructions, editOnly } = mode;
  const groups = mode.groups.map((group) => (group === "edit" && editOnly ? [group, editOnly] : group));
  const fields = { slug, name, roleDefinition, description, whenToUse, customInstructions, groups };
  checkedForm(ModeEntry, fields);
  // As JSON, it is without the fields that are not set.
  const entry = JSON.parse(JSON.stringify(fields));
  await changeModes(env, slug, (file, _, index) => {
    if (index < 0) file.append([LIST], entry);
    else for (const key of Object.keys(fields)) file.set([LIST, index, key], entry[key]);
  });
}

export const removeUserMode = (env: Env, slug: string): Promise<void> =>
  changeModes(env, slug, (file, entries, index) => {
    if (index < 0) throw new UsageError(`${file.path} has no mode ${slug}.`);
    file.set(LIST, entries.toSpliced(index, 1));
  });
