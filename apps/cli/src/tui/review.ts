import { posix } from "node:path";
import { conversationAt, firstChars, UsageError } from "@troupe/protocol";
import type { Diff, Restored } from "@troupe/runtime";
import { parsePatch, readablePatch } from "@troupe/view";
import { getBackCommand, restoreCommand } from "../commands/restore.ts";
import { lineCounts, patchLines } from "../view/changes.ts";
import { oneLine, plain, table } from "../view/text.ts";
import type { Controller } from "./controller.ts";
import { hang, type Look } from "./screen/look.ts";

const MOST_PATCH_LINES = 2000;

const fileLines = (files: Restored["files"], { paint, says }: Look): string[] =>
  table(files.map((file) => [paint("dim", says.file[file.status]), oneLine(file.path), lineCounts([file], paint)]));

function printPatch(ui: Controller, { taskId, patch, files }: Diff, path?: string): void {
  const text = new TextDecoder().decode(patch);
  const parts = readablePatch(text);
  const shownPatch =
    path === undefined ? text : (parts[parsePatch(text).findIndex((file) => file.path === path)] ?? "");
  const listed = files.filter((file) => file.path === (path ?? file.path));
  ui.print((look) => {
    const { paint, words } = look;
    const lines = patchLines(shownPatch.replaceAll("\t", "    "), paint);
    const hidden = lines.length - MOST_PATCH_LINES;
    const more = hidden > 0 ? [paint("dim", `… ${words.moreLines(hidden)}: troupe diff ${taskId}`)] : [];
    return hang("  ", [...lines.slice(0, MOST_PATCH_LINES), ...more, "", ...fileLines(listed, look)]);
  });
}

/** Lists the files that the task in view has changed, until the person backs out. `named` goes straight to one. */
export async function diff(ui: Controller, named: string): Promise<void> {
  const { session, says } = ui;
  const taskId = ui.printer?.taskId;
  const load = async () => (taskId ? session.runtime.diff(taskId, { relative: true }) : undefined);
  let changes = await load();
  if (!changes?.files.length) return ui.tell(says.noChanges);
  if (named) {
    const path = posix.normalize(named.replace(/^@\/?/, "").replaceAll("\\ ", " "));
    if (!changes.files.some((file) => file.path === path)) throw new UsageError(says.diff.unchanged(path));
    return void (await reviewFile(ui, changes, path));
  }
  for (let selected = 0; changes?.files.length; ) {
    const { files } = changes;
    const items = ({ paint }: Look) => [
      { label: says.diff.all, detail: lineCounts(files, paint), value: -1 },
      ...files.map((file, value) => ({
        label: oneLine(file.path),
        detail: `${says.file[file.status]} ${lineCounts([file], paint)}`,
        value,
      })),
    ];
    const index = await ui.choose({ title: says.diff.title, items, selected: Math.min(selected, files.length) });
    if (index === undefined) return;
    const path = files[index]?.path;
    if (path === undefined) return printPatch(ui, changes);
    const wasReverted = await reviewFile(ui, changes, path);
    if (wasReverted) changes = await load();
    selected = index + (wasReverted ? 1 : 2);
  }
}

/** Shows one file's change, and offers to revert it. True if the person did. */
async function reviewFile(ui: Controller, changes: Diff, path: string): Promise<boolean> {
  const { session, says } = ui;
  printPatch(ui, changes, path);
  const items = [
    { label: says.diff.keep, value: false },
    { label: says.diff.revert, value: true },
  ];
  if (!(await ui.choose({ title: oneLine(path), items: () => items }))) return false;
  ui.refuseWhileBusy();
  const restored = await session.atRest(() => session.runtime.restore(changes.taskId, { paths: [path] }));
  const { files, conflicts, left } = restored;
  if (files.length === 0 && conflicts.length === 0 && !left) ui.tell(says.nothingToUndo);
  else report(ui, restored, files.length > 0 ? says.diff.reverted(oneLine(path)) : undefined);
  return true;
}

function report(ui: Controller, restored: Restored, headline: string | undefined): void {
  const { files, conflicts, left, duringCommands, undo } = restored;
  const { says, paint } = ui.terminal.theme;
  ui.print((look) => [
    ...(headline ? [`${paint("green", "✓")} ${headline}`] : []),
    ...hang("  ", fileLines(files, look)),
    ...(conflicts.length > 0 ? [paint("yellow", `  ${says.notUndone(oneLine(conflicts.join(", ")))}`)] : []),
    ...(left ? [paint("yellow", `  ${says.notOwn(oneLine(left.join(", ")))}`)] : []),
    ...(undo && duringCommands
      ? [`  ${says.duringCommands(oneLine(duringCommands.join(", ")), getBackCommand(undo))}`]
      : []),
    ...(undo ? [paint("dim", `  ${says.redo} ${restoreCommand(undo.taskId, undo)}`)] : []),
  ]);
}

/** Takes files and conversation back to just before one of the person's messages. Returns it, to be edited. */
export async function undo(ui: Controller): Promise<string | undefined> {
  ui.refuseWhileBusy();
  const { session, says } = ui;
  const { root, recording, runtime } = session;
  if (!root || !recording) throw new UsageError(says.nothingToUndo);
  const messages = conversationAt(root, recording.head.seq).filter((event) => event.type === "message.queued");
  const items = messages.toReversed().map((value) => ({ label: oneLine(firstChars(value.text, 500)), value }));
  const message = await ui.choose({ title: says.pick.undo, items: () => items });
  if (!message) return undefined;

  // Before its first message there was no task, so that one stays in the list, and a new one begins.
  const isFirst = message === messages[0];
  const back = isFirst ? { to: 0 } : { seq: message.seq - 1, conversation: true };
  const restored = await session.atRest(() => runtime.restore(root.id, back));
  report(ui, restored, says.undone(restored.files.length));
  if (isFirst) await ui.open(undefined);
  else if (ui.subtaskId) ui.stepInto(root.id);
  return plain(message.text);
}
