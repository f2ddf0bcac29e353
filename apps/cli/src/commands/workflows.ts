import { loadEnv, loadProject } from "@troupe/project";
import { listWorkflows } from "@troupe/workflows/catalogue";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { formatOption, type ProjectFlags, printJson, trustOption, workspaceOption } from "../options.ts";
import { oneLine, withHeader } from "../view/text.ts";

export function define(command: Command, cli: Cli): void {
  command
    .addOption(workspaceOption())
    .addOption(trustOption())
    .addOption(formatOption())
    .action(async ({ workspace, trust, outputFormat }: ProjectFlags) => {
      const { stdout } = cli;
      const project = await loadProject({ workspace, trust, env: await loadEnv(cli.env) });
      for (const warning of project.warnings) cli.warn(warning);
      const workflows = listWorkflows(project).map(({ text, ...listed }) => listed);
      if (outputFormat !== "text") return printJson(stdout, outputFormat, workflows);
      const rows = workflows.map(({ name, source, description = "A statechart" }) =>
        [name, source, description].map(oneLine),
      );
      stdout.lines(withHeader(["WORKFLOW", "SOURCE", "PURPOSE"], rows, stdout));
    });
}
