import { findCommand, type Project, type SlashCommand } from "@troupe/project";
import { clip } from "@troupe/protocol";
import * as z from "zod";
import { ok, ToolError } from "../outcome.ts";
import { tool } from "../tool.ts";
import { instructionsOf } from "./skill.ts";

const Parameters = z.object({ command: z.string(), args: z.string().optional() });

const MAX_ENTRY_CHARS = 160;
const MAX_LIST_CHARS = 4000;

export function runSlashCommand(project: Project) {
  const own = project.commands.filter(({ source, userOnly }) => source !== "built-in" && !userOnly);
  const list = clip(own.map(entryOf).join("\n"), MAX_LIST_CHARS);
  return tool({
    name: "run_slash_command",
    description: `Load the instructions of one of the user's commands:\n${list}`,
    parameters: Parameters,
    kind: "change",
    usesFolder: false,
    repeatable: true,
    offered: () => own.length > 0,

    run({ command, args }, { call }) {
      const found = findCommand(project, command.replace(/^\//, ""), call.mode.slug);
      const names = project.commands.map(({ name }) => name).join(", ");
      if (!found) throw new ToolError(`There is no command "${command}". Commands: ${names}.`);
      if (found.userOnly) throw new ToolError(`Only the user may run /${found.name}.`, "denied");
      const text = instructionsOf(project, found, args);
      const { mode } = found;
      return mode && mode !== call.mode.slug ? ok(`Switched to ${mode} mode.\n\n${text}`, { mode }) : ok(text);
    },
  });
}

function entryOf({ name, argumentHint, description }: SlashCommand): string {
  const entry = `- ${name}${argumentHint ? ` ${argumentHint}` : ""}${description ? `: ${description}` : ""}`;
  return clip(entry.replace(/\s+/g, " "), MAX_ENTRY_CHARS);
}
