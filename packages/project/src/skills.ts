import { basename, dirname, join } from "node:path";
import * as z from "zod";
import { parseMarkdown } from "./front-matter.ts";
import type { Shelf } from "./shelf.ts";

export interface Skill {
  name: string;
  description: string;
  source: "global" | "project";
  /** The absolute path of the skill's folder, against which the paths in its body resolve. */
  folder: string;
  body: string;
  /** The slugs of the modes that it applies to; none means all. */
  modes: string[];
}

const fieldsFor = (folderName: string) =>
  z.object({
    name: z
      .string()
      .max(64)
      .regex(/^[a-z\d]+(-[a-z\d]+)*$/, "expected lower-case letters and digits, joined by single hyphens")
      .refine((name) => name === folderName, "must be the name of the skill's folder"),
    description: z.string().trim().min(1, "must not be empty").max(1024),
    modeSlugs: z.array(z.string()).optional(),
    mode: z.string().optional(),
  });

/** The skills that a mode has, by name. */
export function skillsFor({ skills }: { skills: readonly Skill[] }, mode: string): Skill[] {
  const applicable = skills.filter(({ modes }) => modes.length === 0 || modes.includes(mode));
  const winners = new Map(applicable.map((skill) => [skill.name, skill]));
  return [...winners.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Of two with one name, the later wins: project over global, then a mode's over all modes', then `.roo`. */
export async function loadSkills(shelves: readonly Shelf[]): Promise<Skill[]> {
  const skills: Skill[] = [];
  for (const shelf of shelves) {
    const found = [...(await skillsUnder(shelf, ".agents")), ...(await skillsUnder(shelf, ".roo"))];
    skills.push(...found.sort((a, b) => Math.sign(a.modes.length) - Math.sign(b.modes.length)));
  }
  return skills;
}

async function skillsUnder(shelf: Shelf, rootName: string): Promise<Skill[]> {
  const skills: Skill[] = [];
  for (const group of await shelf.entries("skill", shelf.path(rootName))) {
    const match = /^skills(?:-(.+))?$/.exec(basename(group));
    for (const folder of match ? await shelf.entries("skill", group) : []) {
      const skill = await readSkill(shelf, join(folder, "SKILL.md"), match?.[1]);
      if (skill) skills.push(skill);
    }
  }
  return skills;
}

async function readSkill(shelf: Shelf, path: string, folderMode: string | undefined): Promise<Skill | undefined> {
  const text = await shelf.text("skill", path);
  if (text === undefined) return undefined;
  const folder = dirname(path);
  const parsed = parseMarkdown(shelf.survey.label(path), text, fieldsFor(basename(folder)));
  if ("problem" in parsed) return void shelf.survey.rejected("skill", path, parsed.problem, basename(folder));
  const { name, description, mode = folderMode, modeSlugs = mode ? [mode] : [] } = parsed.fields;
  shelf.survey.loaded("skill", path, name);
  return { name, description, source: shelf.source, folder, body: parsed.body, modes: modeSlugs };
}
