import { basename, dirname, join } from "node:path";
import * as z from "zod";
import type { ConfigFolder } from "./config-folder.ts";
import { parseMarkdown } from "./front-matter.ts";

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
export async function loadSkills(dirs: readonly ConfigFolder[]): Promise<Skill[]> {
  const skills: Skill[] = [];
  for (const dir of dirs) {
    const found = [...(await skillsUnder(dir, ".agents")), ...(await skillsUnder(dir, ".roo"))];
    skills.push(...found.sort((a, b) => Math.sign(a.modes.length) - Math.sign(b.modes.length)));
  }
  return skills;
}

async function skillsUnder(dir: ConfigFolder, rootName: string): Promise<Skill[]> {
  const skills: Skill[] = [];
  for (const group of await dir.entries("skill", dir.path(rootName))) {
    const match = /^skills(?:-(.+))?$/.exec(basename(group));
    for (const folder of match ? await dir.entries("skill", group) : []) {
      const skill = await readSkill(dir, join(folder, "SKILL.md"), match?.[1]);
      if (skill) skills.push(skill);
    }
  }
  return skills;
}

async function readSkill(dir: ConfigFolder, path: string, folderMode: string | undefined): Promise<Skill | undefined> {
  const text = await dir.text("skill", path);
  if (text === undefined) return undefined;
  const folder = dirname(path);
  const parsed = parseMarkdown(dir.report.label(path), text, fieldsFor(basename(folder)));
  if ("problem" in parsed) return void dir.report.rejected("skill", path, parsed.problem, basename(folder));
  const { name, description, mode = folderMode, modeSlugs = mode ? [mode] : [] } = parsed.fields;
  dir.report.loaded("skill", path, name);
  return { name, description, source: dir.source, folder, body: parsed.body, modes: modeSlugs };
}
