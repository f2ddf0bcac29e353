import { workflowArgs } from "@troupe/protocol";
import type { RunOptions } from "@troupe/runtime";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { type FormatFlags, redisOption } from "../options.ts";
import { nonEmpty, rootId } from "../parsers.ts";
import { addBranchOptions } from "../run/branch-options.ts";
import { detachOption, runDetached } from "../run/detach.ts";
import { addRunOptions } from "../run/options.ts";
import { reportRun } from "../run/report.ts";
import { addResultOptions, type ResultFlags, readSchema } from "../run/result.ts";
import { uiOption, withWebApp } from "../web.ts";

type Flags = RunOptions & FormatFlags & ResultFlags & { id?: string; args?: string; ui?: boolean; detach?: boolean };

async function runWorkflow(cli: Cli, file: string, flags: Flags): Promise<void> {
  const { outputFormat, outputSchema, verify, id, args: text, ui, detach, ...options } = flags;
  const args = text === undefined ? undefined : workflowArgs(text);
  const schema = await readSchema(outputSchema);
  const workflow = { ...options, file, args, id, schema, verify };
  if (detach) return runDetached(cli, { type: "workflow", options: workflow }, outputFormat);
  const runtime = await cli.runtime();
  const start = (signal: AbortSignal, more?: RunOptions) => runtime.workflows.start({ ...workflow, ...more, signal });
  const history = async () => (id === undefined ? [] : runtime.history(id).catch(() => []));
  const reporting = { format: outputFormat, options, history };
  if (!ui) return void (await reportRun(cli, start, reporting));
  await withWebApp(cli, { runtime, env: cli.env, defaults: options }, (show) =>
    reportRun(cli, (signal) => start(signal, { onAsk: options.onAsk ?? "wait" }).then(show), reporting),
  );
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("<file>", "a script or a statechart, or the name of a saved workflow", nonEmpty)
    .option("--args <value>", "what the workflow is given: JSON if it parses, else text")
    .option("--id <id>", "its id (default: generated); an earlier one's finished steps are reused", rootId)
    .addOption(redisOption("run the tool calls on the workers of this Redis"))
    .addOption(detachOption())
    .addOption(uiOption());
  addBranchOptions(command, "work in a copy of HEAD, and put the result on this branch");
  addRunOptions(addResultOptions(command)).action((file: string, flags: Flags) => runWorkflow(cli, file, flags));
}
