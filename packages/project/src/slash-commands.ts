import { relative } from "node:path";
import type { Mode } from "@troupe/protocol";
import * as z from "zod";
import type { ConfigFolder } from "./config-folder.ts";
import { type Location, locationsOf } from "./conventions.ts";
import { parseMarkdown } from "./front-matter.ts";
import { type Skill, skillsFor } from "./skills.ts";
import type { SavedWorkflow } from "./workflows.ts";

export interface SlashCommand {
  name: string;
  source: "built-in" | "global" | "project";
  body: string;
  description?: string;
  argumentHint?: string;
  /** The mode that it switches to, which exists. */
  mode?: string;
  /** Set when a skill stands in for a command: the skill's folder. */
  folder?: string;
  /** Only a person may run it. */
  userOnly?: boolean;
}

const Fields = z.object({
  description: z.string().optional(),
  "argument-hint": z.union([z.string(), z.array(z.string()).transform((words) => words.join(" "))]).optional(),
  "disable-model-invocation": z.stringbool().or(z.boolean()).optional(),
  mode: z.string().optional(),
});

const INIT: SlashCommand = {
  name: "init",
  source: "built-in",
  description: "Write an AGENTS.md for this repository",
  mode: "code",
  body: `Write AGENTS.md at the root of this repository, for a capable engineer who has never seen it. If there is one, correct and tighten it instead.

1. Read the README, the build and CI files, any rules for other assistants, and enough code to see the conventions.
2. Record only what would cost a newcomer time to find out: the commands that build, lint, test and run one test; where things live and which way they depend; conventions that no linter enforces; generated files and other traps.
3. Run each command that is quick and harmless before you record it.

Keep it under 60 lines. Leave out whatever is true of every project in this language.`,
};

/** The command that `/name` means in a mode, or else the skill of that name, or else the only one so named in a subfolder. */
export function findCommand(
  project: { commands: readonly SlashCommand[]; skills: readonly Skill[] },
  name: string,
  mode: string,
): SlashCommand | undefined {
  const named = [...project.commands, ...skillsFor(project, mode)].find((command) => command.name === name);
  const nested = project.commands.filter((command) => command.name.endsWith(`:${name}`));
  return named ?? (nested.length === 1 ? nested[0] : undefined);
}

const commandFor = ({ name, source, description, whenToUse }: SavedWorkflow): SlashCommand => ({
  name,
  source,
  description,
  body: [
    `Call run_workflow with the name ${JSON.stringify(name)}, and report its result.`,
    "Its args are what the user wrote with this command, in the form that the workflow asks for, if it names one.",
    description,
    whenToUse,
  ]
    .filter(Boolean)
    .join("\n"),
});

/** By name, with the project's over the user's, over a workflow's, over the built-in one. */
export async function loadCommands(
  dirs: readonly ConfigFolder[],
  {
    modes,
    skills,
    workflows,
  }: { modes: readonly Mode[]; skills: readonly Skill[]; workflows: readonly SavedWorkflow[] },
): Promise<SlashCommand[]> {
  // A skill with a workflow's name is there to say how to run it.
  const unexplained = workflows.filter(({ name }) => !skills.some((skill) => skill.name === name));
  const commands = new Map([INIT, ...unexplained.map(commandFor)].map((command) => [command.name, command]));
  for (const location of locationsOf("commands", dirs)) {
    const paths = await location.dir.files("command", location.path);
    for (const path of paths.filter((file) => /\.md$/i.test(file))) {
      const command = await readCommand(location, path, modes);
      if (command) commands.set(command.name, command);
    }
  }
  return [...commands.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function readCommand(
  { dir, path: folder }: Location,
  path: string,
  modes: readonly Mode[],
): Promise<SlashCommand | undefined> {
  const text = await dir.text("command", path);
  if (text === undefined) return undefined;
  const { report, source } = dir;
  const name = relative(folder, path).slice(0, -".md".length).replaceAll("/", ":");
  report.loaded("command", path, name);
  const parsed = parseMarkdown(report.label(path), text, Fields);
  if ("problem" in parsed) {
    report.warn(`${parsed.problem} (the whole file is taken as the text of /${name})`);
    return { name, source, body: text.trim() };
  }
  const {
    description,
    "argument-hint": argumentHint,
    mode: wanted,
    "disable-model-invocation": userOnly,
  } = parsed.fields;
  const mode = modes.find(({ slug }) => slug === wanted)?.slug;
  if (wanted && !mode)
    report.warn(`${report.label(path)}: there is no mode "${wanted}", so /${name} switches to none.`);
  return { name, source, body: parsed.body, description, argumentHint, mode, userOnly };
}
