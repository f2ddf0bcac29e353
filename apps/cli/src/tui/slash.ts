import { messageOf, type Summary, UsageError } from "@troupe/protocol";
import { listTasks } from "../tasks.ts";
import { STATUSES } from "../view/figures.ts";
import { oneLine, table } from "../view/text.ts";
import type { Controller } from "./controller.ts";
import { setUpAgain } from "./first-run.ts";
import type { Item } from "./input/menu.ts";
import { quit } from "./quit.ts";
import { diff, undo } from "./review.ts";
import type { Look, Theme } from "./screen/look.ts";
import { servers } from "./servers.ts";
import { branches, standing } from "./transcript/activity.ts";
import { pathOf } from "./transcript/entries.ts";

export type SlashName = keyof Theme["says"]["commands"];

function chooseNext(ui: Controller, next: Controller["session"]["next"]): void {
  const { session, models } = ui;
  const { mode = ui.mode, model } = { ...session.next, ...next };
  // Now, rather than at the next message, is the time to hear that a model cannot be used.
  if (model || !session.root) models.chosen(model ?? session.options, mode);
  Object.assign(session.next, next);
  if (session.busy) ui.warn(ui.says.switchLater);
}

async function mode(ui: Controller, named: string): Promise<void> {
  const { modes } = ui.project;
  const slugs = modes.map(({ slug }) => slug);
  const items = () =>
    modes.map(({ slug, description = "" }) => ({ label: slug, detail: oneLine(description), value: slug }));
  const slug = named || (await ui.choose({ title: ui.says.pick.mode, items, selected: slugs.indexOf(ui.mode) }));
  if (slug === undefined) return;
  if (!slugs.includes(slug)) throw new UsageError(ui.says.unknownMode(slug, slugs.join(", ")));
  chooseNext(ui, { mode: slug });
}

export function nextMode(ui: Controller): void {
  const slugs = ui.project.modes.map(({ slug }) => slug);
  chooseNext(ui, { mode: slugs[(slugs.indexOf(ui.mode) + 1) % slugs.length] });
}

async function model(ui: Controller, named: string): Promise<void> {
  const { models, says, model: present } = ui;
  const typed = (name: string) => models.named(name, present);
  if (named) return chooseNext(ui, { model: typed(named) });
  let items = models.items(present, says.pick.profile);
  // The list opens at once, and grows at its end when the server answers.
  const choosing = ui.choose({ title: says.pick.model, items: () => items, selected: items.length - 1, typed });
  models.served(present).then(
    ({ models: served, problem }) => {
      items = models.items(
        present,
        says.pick.profile,
        served.map(({ id }) => id),
      );
      if (problem) ui.warn(says.pick.notListed(present.provider, problem));
      ui.terminal.redraw();
    },
    (error) => ui.warn(messageOf(error)),
  );
  const flags = await choosing;
  if (flags) chooseNext(ui, { model: flags });
}

async function tasks(ui: Controller): Promise<void> {
  const { session, says } = ui;
  const { recording, root } = session;
  if (!recording || !root?.childIds.length) throw new UsageError(says.noSubtasks);
  const items = (look: Look) =>
    [["", root] as const, ...branches(recording, root.childIds)].map(([branch, task]) => ({
      label: task === root ? says.rootTask : `${branch}${pathOf(task.id)} ${oneLine(task.title)}`,
      detail: standing(recording, task, session.running, look).join(" "),
      value: task.id,
    }));
  const selected = items(ui.terminal.look).findIndex(({ value }) => value === ui.printer?.taskId);
  const taskId = await ui.choose({ title: says.pick.subtask, items, selected });
  if (taskId && taskId !== ui.printer?.taskId) ui.stepInto(taskId);
}

async function cancel({ session, subtaskId, says }: Controller): Promise<void> {
  if (!subtaskId) throw new UsageError(says.notInSubtask);
  await session.runtime.send({ type: "cancel", taskId: subtaskId });
}

async function compact(ui: Controller, focus: string): Promise<void> {
  const { session, says, printer } = ui;
  ui.refuseWhileBusy();
  if (!printer) throw new UsageError(says.nothingToCompact);
  await ui.doAside(says.compacting, ({ signal }) =>
    session
      .atRest(() => session.runtime.compact(printer.taskId, { focus, signal, trust: session.options.trust }))
      .catch((error) => {
        if (!signal.aborted) throw error;
      }),
  );
}

function taskItem({ id, title, status, updatedAt }: Summary, { words, language }: Theme): Item<string> {
  const when = new Date(updatedAt).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
  return {
    label: oneLine(title),
    detail: `${STATUSES[status][0]} ${words.status[status]} · ${when} · ${id}`,
    value: id,
  };
}

async function resume(ui: Controller, named: string): Promise<void> {
  if (!ui.session.runsElsewhere) ui.refuseWhileBusy();
  if (named) return ui.open(named);
  const earlier = await listTasks(ui.session.runtime, ui.project.root);
  if (earlier.length === 0) throw new UsageError(ui.says.noTasks);
  const items = earlier.toSorted((a, b) => b.updatedAt - a.updatedAt).map((task) => taskItem(task, ui.terminal.theme));
  const taskId = await ui.choose({ title: ui.says.pick.task, items: () => items });
  if (taskId) await ui.open(taskId);
}

function help(ui: Controller): void {
  ui.print(({ says, paint }) => {
    const commands = Object.entries(says.commands).map(([name, what]) => [`/${name}`, what]);
    return [commands, Object.entries(says.keys)].flatMap((rows, index) => {
      const lines = table(rows.map(([name = "", what = ""]) => [`  ${paint("cyan", name)}`, what]));
      return index > 0 ? ["", ...lines] : lines;
    });
  });
}

/**
 * The UI's own commands; text that one gives back goes into the prompt.
 * A project's commands and skills go to the runtime, as part of a message.
 */
export const SLASH: Record<SlashName, (ui: Controller, argument: string) => unknown> = {
  mode,
  model,
  provider: setUpAgain,
  tasks,
  cancel,
  diff,
  compact,
  servers,
  undo,
  resume,
  new(ui) {
    if (!ui.session.runsElsewhere) ui.refuseWhileBusy();
    return ui.open(undefined);
  },
  help,
  quit,
};

export const isSlash = (name: string): name is SlashName => Object.hasOwn(SLASH, name);
