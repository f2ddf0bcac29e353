import { once } from "node:events";
import { loadEnv, loadProject, locations } from "@troupe/project";
import { type Image, UsageError } from "@troupe/protocol";
import type { RunOptions } from "@troupe/runtime";
import manifest from "../../../../package.json" with { type: "json" };
import type { Cli } from "../cli.ts";
import { Models } from "../models.ts";
import { interruptibly } from "../run/signals.ts";
import { chooseTask } from "../tasks.ts";
import { commandLine } from "../view/text.ts";
import { App } from "./app.ts";
import { Controller } from "./controller.ts";
import { needsSetUp, setUp } from "./first-run.ts";
import { History } from "./input/history.ts";
import { type Block, fold, hang, shown, themeOf } from "./screen/look.ts";
import { Terminal } from "./screen/terminal.ts";
import { SLASH } from "./slash.ts";
import { SPINNER_MS } from "./transcript/activity.ts";

export interface Opening {
  options: RunOptions & { id?: string };
  prompt?: string;
  images?: Image[];
  /** A task's id, or `true` to choose one. */
  resume?: string | true;
  /** Resume the workspace's newest task. */
  last?: boolean;
}

const banner =
  (root: string): Block =>
  ({ paint, says, width }) => [
    "",
    `${paint("cyan", "◆")} ${paint("bold", "Troupe")} ${paint("dim", manifest.version)}`,
    ...hang("  ", fold(`${shown(root)}\n${says.welcome}`, width - 2)).map((row) => paint("dim", row)),
  ];

async function settle(cli: Cli, { workspace, trust }: RunOptions) {
  const env = await loadEnv(cli.env);
  const project = await loadProject({ workspace, env, trust });
  return { env, project, models: new Models(env, project) };
}

/** Throws a `UsageError` for what would make every message fail. */
async function openController(cli: Cli, terminal: Terminal, options: Opening["options"]): Promise<Controller> {
  let setting = await settle(cli, options);
  const wanted = setting.models.wanted(options, options.mode);
  if (needsSetUp(setting.env, wanted)) {
    const saved = await setUp(terminal, setting.env, wanted.provider);
    if (!saved) throw new UsageError(terminal.theme.says.setup.cancelled);
    setting = await settle(cli, options);
  }
  setting.models.chosen(options, options.mode);
  const load = async () => ({ ...(await settle(cli, options)), runtime: await cli.freshRuntime() });
  const ui = new Controller({ ...setting, terminal, options, load, shellEnv: cli.env, runtime: await cli.runtime() });
  if (options.mode) await SLASH.mode(ui, options.mode);
  return ui;
}

async function converse(cli: Cli, ui: Controller, { prompt, images, resume, last }: Opening): Promise<void> {
  const { terminal, project, session } = ui;
  const named = resume === true ? undefined : resume;
  const taskId = (named || last) && (await chooseTask(session.runtime, named, { last, workspace: project.root }));
  const app = new App(ui, await History.open(locations(cli.env).home));
  terminal.print(banner(project.root));
  for (const warning of project.warnings) ui.warn(warning);
  if (taskId) await ui.open(taskId);
  terminal.show(app);
  app.attempt(async () => {
    if (resume === true) await SLASH.resume(ui, "");
    if (prompt !== undefined) await session.say(prompt, ui.subtaskId, images);
  }, prompt);
  setInterval(() => session.busy && terminal.redraw(), SPINNER_MS).unref();
  await ui.left;
}

/** Runs the terminal UI until the person quits. Whatever ends it, the terminal is restored and the task can go on. */
export function openTui(cli: Cli, opening: Opening): Promise<void> {
  return interruptibly(async (interruption) => {
    const theme = themeOf(await loadEnv(cli.env));
    const terminal = new Terminal(theme);
    let ui: Controller | undefined;
    const work = async () => {
      ui = await openController(cli, terminal, opening.options);
      await converse(cli, ui, opening);
    };
    try {
      await Promise.race([work(), terminal.lost, once(interruption.signal, "abort")]);
    } finally {
      terminal.close();
      const id = ui?.session.root?.id;
      if (id) cli.stdout.lines(["", `${theme.paint("dim", theme.says.resumeWith)} ${commandLine("--resume", id)}`]);
      ui?.session.interrupt();
      await ui?.session.open(undefined);
    }
    cli.exitCode = interruption.exitCode ?? 0;
  });
}
