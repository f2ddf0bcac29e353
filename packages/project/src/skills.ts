import { basename, dirname, join } from "node:path";
import * as z from "zod";
import type { ConfigFolder } from "./config-folder.ts";
import { type Location, locationsOf } from "./conventions.ts";
import { firstLineOf, List, parseMarkdown } from "./front-matter.ts";
import type { FrontMatterHooks } from "./hooks.ts";

export interface Skill {
  name: string;
  description: string;
  source: "global" | "project";
  /** The absolute path of the skill's folder, against which the paths in its body resolve. */
  folder: string;
  body: string;
  /** The slugs of the modes that it applies to; none means all. */
  modes: string[];
  /** Only a person may start it, as a slash command. */
  userOnly?: boolean;
}

const Fields = z.object({
  description: z.string().trim().optional(),
  "disable-model-invocation": z.stringbool().or(z.boolean()).optional(),
  modeSlugs: List.optional(),
  mode: z.string().optional(),
});

/** The skills that a mode has, by name. */
export function skillsFor({ skills }: { skills: readonly Skill[] }, mode: string): Skill[] {
  const applicable = skills.filter(({ modes }) => modes.length === 0 || modes.includes(mode));
  const winners = new Map(applicable.map((skill) => [skill.name, skill]));
  return [...winners.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Those that a model may load by itself. */
export const modelSkillsFor: typeof skillsFor = (project, mode) =>
  skillsFor(project, mode).filter(({ userOnly }) => !userOnly);

/** Of two with one name, the later wins: project over global, then a mode's over all modes', then the later row's. */
export async function loadSkills(dirs: readonly ConfigFolder[], hooks: FrontMatterHooks): Promise<Skill[]> {
  const skills: Skill[] = [];
  for (const dir of dirs) {
    const found: Skill[] = [];
    for (const location of locationsOf("skills", [dir])) found.push(...(await skillsAt(location, hooks)));
    skills.push(...found.sort((a, b) => Math.sign(a.modes.length) - Math.sign(b.modes.length)));
  }
  return skills;
}

async function skillsAt({ dir, path, perMode }: Location, hooks: FrontMatterHooks): Promise<Skill[]> {
  const beside = perMode ? await dir.entries("skill", dirname(path)) : [];
  const skills: Skill[] = [];
  for (const group of [path, ...beside.filter((entry) => entry.startsWith(`${path}-`))]) {
    for (const folder of await dir.entries("skill", group)) {
      const skill = await readSkill(dir, folder, group.slice(path.length + 1), hooks);
      if (skill) skills.push(skill);
    }
  }
  return skills;
}

/** A skill goes by its folder's name, whatever its front matter calls it. */
async function readSkill(
  dir: ConfigFolder,
  folder: string,
  folderMode: string,
  hooks: FrontMatterHooks,
): Promise<Skill | undefined> {
  const path = join(folder, "SKILL.md");
  const text = await dir.text("skill", path);
  if (text === undefined) return undefined;
  const name = basename(folder);
  const parsed = parseMarkdown(dir.report.label(path), text, Fields);
  if ("problem" in parsed) return void dir.report.rejected("skill", path, parsed.problem, name);
  const { fields, body, document } = parsed;
  const { mode = folderMode, modeSlugs: modes = mode ? [mode] : [], "disable-model-invocation": userOnly } = fields;
  dir.report.loaded("skill", path, name);
  hooks.add({ dir, path, document, scope: { skill: name } });
  const description = fields.description || firstLineOf(body);
  return { name, description, source: dir.source, folder, body, modes, ...(userOnly && { userOnly }) };
}
