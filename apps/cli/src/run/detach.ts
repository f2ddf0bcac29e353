import { fork } from "node:child_process";
import { once } from "node:events";
import { type Summary, UsageError } from "@troupe/protocol";
import type { ResumeOptions, StartOptions, WorkflowOptions } from "@troupe/runtime";
import { Option } from "commander";
import type { Cli } from "../cli.ts";
import { type Format, printJson } from "../options.ts";
import { statusLabel } from "../view/figures.ts";
import { stepLines, waysToReach } from "../view/next-steps.ts";

/** The run that a process of its own is to begin. */
export type Job =
  | { type: "start"; options: StartOptions }
  | { type: "workflow"; options: WorkflowOptions }
  | { type: "resume"; taskId: string; options: ResumeOptions };

/** What that process answers, once the run is in the journal or has been refused. */
export type Receipt = { summary: Summary; warnings: string[] } | { error: string; isUsage: boolean };

export const detachOption = (): Option =>
  new Option("--detach", "go on without this terminal, and wait when a person is needed").conflicts("ui");

/** Begins a run in a process that outlives this one and its terminal. Rejects as beginning it here would. */
export async function detach(job: Job, env: NodeJS.ProcessEnv): Promise<Extract<Receipt, { summary: Summary }>> {
  const child = fork(new URL("./detached.worker.js", import.meta.url), {
    env,
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  // The job goes through the channel, so that no prompt or password shows in the list of processes.
  child.send(job);
  const died = once(child, "disconnect").then((): [Receipt] => [
    { error: "The background process ended before the task began.", isUsage: false },
  ]);
  const [receipt] = (await Promise.race([once(child, "message"), died])) as [Receipt];
  child.unref();
  if ("error" in receipt) throw receipt.isUsage ? new UsageError(receipt.error) : new Error(receipt.error);
  return receipt;
}

export async function runDetached(cli: Cli, job: Job, format: Format): Promise<void> {
  const { stdout, stderr } = cli;
  const { summary, warnings } = await detach(job, cli.env);
  for (const warning of warnings) cli.warn(warning);
  if (format !== "text") return printJson(stdout, format, format === "json" ? summary : { type: "result", ...summary });
  stdout.line(`${summary.id} ${statusLabel(summary.status, stdout.paint)}`);
  if (summary.status === "running") stderr.lines(stepLines(waysToReach(summary.id), stderr.paint));
}
