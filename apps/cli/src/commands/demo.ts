import { mkdtempSync, realpathSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createRuntime, type Run } from "@troupe/runtime";
import { startModel } from "@troupe/testkit/model";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { createInterruption } from "../demo/interruption.ts";
import { createProject, WORKFLOW_FILE } from "../demo/project.ts";
import { pacedScript, script } from "../demo/script.ts";
import { type FormatFlags, formatOption } from "../options.ts";
import { reportRun } from "../run/report.ts";
import { interruptibly } from "../run/signals.ts";
import { type Step, stepLines } from "../view/next-steps.ts";
import { commandLine, shellWord } from "../view/text.ts";
import { uiOption, withWebApp } from "../web.ts";

type Flags = FormatFlags & { ui?: boolean };

/** Long enough to see that the run has stopped. */
const PAUSE_MS = 2500;

/** Of the user's environment only PATH is kept, so none of their config, keys or tasks are read or touched. */
const demoEnv = (folder: string, { PATH = "" }: NodeJS.ProcessEnv) => ({
  PATH: dirname(process.execPath) + delimiter + PATH,
  HOME: folder,
  TROUPE_HOME: join(folder, "state"),
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  ANTHROPIC_API_KEY: "not-a-real-key",
});

async function perform(cli: Cli, workspace: string, env: NodeJS.ProcessEnv, flags: Flags): Promise<void> {
  const { stderr } = cli;
  const format = flags.outputFormat;
  const isWatched = flags.ui || (stderr.isTerminal && format === "text");
  const interruption = createInterruption(isWatched ? pacedScript : script);
  const server = await startModel(interruption.script);
  const runtime = await createRuntime({ env });
  const defaults = { provider: "anthropic", model: "scripted", baseUrl: server.url, workspace, yes: true };
  const start = () => runtime.workflows.start({ ...defaults, id: "demo", file: join(workspace, WORKFLOW_FILE) });

  const runTwice = (show: (run: Run) => Run) =>
    interruptibly(async ({ signal }) => {
      const first = () => start().then(show).then(interruption.watch);
      // With `json` the output is one document, the last summary.
      const { status } = await (format === "json" ? (await first()).result : reportRun(cli, first, { format }));
      if (signal.aborted || status === "failed") return;
      stderr.lines([
        "",
        `${stderr.paint("bold", "The demo has interrupted its workflow")}, as Ctrl-C would, and now starts it again.`,
        "Finished steps are reused, and the agent that was cut off goes on where it was.",
        "",
      ]);
      if (isWatched) await sleep(PAUSE_MS);
      if (!signal.aborted) await reportRun(cli, start, { format, history: () => runtime.history("demo") });
    });

  try {
    await (flags.ui ? withWebApp(cli, { runtime, env, defaults }, runTwice) : runTwice((run) => run));
  } finally {
    await runtime.close();
    await server.close();
  }
}

export function define(command: Command, cli: Cli): void {
  command.addOption(formatOption()).addOption(uiOption());
  command.action(async (flags: Flags) => {
    const { stderr } = cli;
    const folder = realpathSync(mkdtempSync(join(tmpdir(), "troupe-demo-")));
    const workspace = join(folder, "till");
    const env = demoEnv(folder, cli.env);
    createProject(workspace, env);
    stderr.lines([
      `${stderr.paint("bold", "The model in this demo is scripted")}, so it needs no key and costs nothing.`,
      "The rest is real: the workflow, its agents, the edits and the tests.",
      "",
    ]);
    await perform(cli, workspace, env, flags);
    const look = (name: string) => `TROUPE_HOME=${shellWord(env.TROUPE_HOME)} ${commandLine(name, "demo")}`;
    const places: Step[] = [
      ["The repository:", workspace],
      ["The workflow:", join(workspace, WORKFLOW_FILE)],
      ["The task:", look("show")],
      ["Its changes:", look("diff")],
    ];
    stderr.lines(["", ...stepLines(places, stderr.paint)]);
  });
}
