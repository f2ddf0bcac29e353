import { once } from "node:events";
import { loadEnv, loadProject, locations } from "@troupe/project";
import { type Image, type ModelChoice, UsageError } from "@troupe/protocol";
import type { RunOptions } from "@troupe/runtime";
import manifest from "../../../../package.json" with { type: "json" };
import type { Cli } from "../cli.ts";
import { Models, withModel } from "../models.ts";
import { detach } from "../run/detach.ts";
import { interruptibly } from "../run/signals.ts";
import { chooseTask } from "../tasks.ts";
import { commandLine } from "../view/text.ts";
import { App } from "./app.ts";
import { Bell } from "./bell.ts";
import { Controller } from "./controller.ts";
import { needsSetUp, setUp } from "./first-run.ts";
import { History } from "./input/history.ts";
import { type Block, fold, hang, shown, themeOf } from "./screen/look.ts";
import { Terminal } from "./screen/terminal.ts";
import { SLASH } from "./slash.ts";
import { SPINNER_MS } from "./transcript/activity.ts";
import { nameOf } from "./transcript/output.ts";

export interface Opening {
  options: RunOptions & { id?: string };
  prompt?: string;
  images?: Image[];
  /** A task's id, or `true` to choose one. */
  resume?: string | true;
  /** Resume the workspace's newest task. */
  last?: boolean;
  /** For a person whose settings name no model that works, as when the task was given its own by flags. */
  fallbackModel?: ModelChoice;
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

function hasModel(models: Models, options: RunOptions): boolean {
  try {
    return Boolean(models.chosen(options, options.mode));
  } catch {
    return false;
  }
}

/** Throws a `UsageError` for what would make every message fail. */
async function openController(cli: Cli, terminal: Terminal, opening: Opening): Promise<Controller> {
  let setting = await settle(cli, opening.options);
  const options: Opening["options"] = hasModel(setting.models, opening.options)
    ? opening.options
    : withModel(opening.options, opening.fallbackModel);
  const wanted = setting.models.wanted(options, options.mode);
  if (needsSetUp(setting.env, wanted)) {
    const saved = await setUp(terminal, setting.env, wanted.provider);
    if (!saved) throw new UsageError(terminal.theme.says.setup.cancelled);
    setting = await settle(cli, options);
  }
  setting.models.chosen(options, options.mode);
  const load = async () => ({ ...(await settle(cli, options)), runtime: await cli.freshRuntime() });
  const ui = new Controller({
    ...setting,
    terminal,
    bell: new Bell(setting.env),
    options,
    load,
    shellEnv: cli.env,
    runtime: await cli.runtime(),
  });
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
  setInterval(() => (session.busy || ui.aside) && terminal.redraw(), SPINNER_MS).unref();
  await ui.closed;
}

/** Ends all that runs in this process, hands the task to another if that is wanted, and says how to come back to it. */
async function takeLeave(cli: Cli, ui: Controller): Promise<void> {
  const { session, says, terminal } = ui;
  const { runtime } = session;
  const tell = (text: string, command = "") =>
    cli.stdout.line(`${terminal.theme.paint("dim", text)} ${command}`.trimEnd());
  const taskId = session.root?.id;
  const handsOver = ui.leavesRunning && session.busy && !session.runsElsewhere;
  ui.bell.silence();
  ui.aside?.stop();
  const options = await session.close();
  const servers = runtime.servers.list();
  await Promise.all(servers.map(({ id }) => runtime.servers.stop(id)));
  if (taskId || servers.length > 0) cli.stdout.line();
  for (const server of servers) tell(says.servers.stopped(nameOf(server)));
  if (!taskId) return;
  try {
    if (handsOver) await detach({ type: "resume", taskId, options }, cli.env);
  } finally {
    if (await runtime.isRunning(taskId)) tell(says.leave.attachWith, commandLine("attach", taskId));
    else tell(says.resumeWith, commandLine("--resume", taskId));
  }
}

/** Runs the terminal UI until the person quits. Whatever ends it, the terminal is restored and the task can go on. */
export function openTui(cli: Cli, opening: Opening): Promise<void> {
  return interruptibly(async (interruption) => {
    const theme = themeOf(await loadEnv(cli.env));
    const terminal = new Terminal(theme);
    let ui: Controller | undefined;
    const work = async () => {
      ui = await openController(cli, terminal, opening);
      await converse(cli, ui, opening);
    };
    try {
      await Promise.race([work(), terminal.lost, once(interruption.signal, "abort")]);
    } finally {
      terminal.close();
      if (ui) await takeLeave(cli, ui);
    }
    cli.exitCode = interruption.exitCode ?? 0;
  });
}
