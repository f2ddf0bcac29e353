import { loadEnv, loadProject } from "@troupe/project";
import type { Mode } from "@troupe/protocol";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { formatOption, type ProjectFlags, printJson, trustOption, workspaceOption } from "../options.ts";
import { oneLine, withHeader } from "../view/text.ts";

function rowOf({ slug, source, groups, editOnly, description, whenToUse, name }: Mode): string[] {
  const tools = groups.map((group) => (group === "edit" && editOnly ? `edit(${editOnly.fileRegex})` : group));
  return [slug, source, tools.join(" ") || "-", description ?? whenToUse ?? name].map(oneLine);
}

export function define(command: Command, cli: Cli): void {
  command
    .addOption(workspaceOption())
    .addOption(trustOption())
    .addOption(formatOption())
    .action(async ({ workspace, trust, outputFormat }: ProjectFlags) => {
      const { stdout } = cli;
      const { modes, warnings } = await loadProject({ workspace, trust, env: await loadEnv(cli.env) });
      for (const warning of warnings) cli.warn(warning);
      if (outputFormat !== "text") return printJson(stdout, outputFormat, modes);
      stdout.lines(withHeader(["MODE", "SOURCE", "TOOLS", "PURPOSE"], modes.map(rowOf), stdout));
    });
}
