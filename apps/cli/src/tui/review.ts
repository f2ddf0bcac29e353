import { conversationAt, firstChars, UsageError } from "@troupe/protocol";
import type { Restored } from "@troupe/runtime";
import { restoreCommand } from "../commands/restore.ts";
import { lineCounts, patchLines } from "../view/changes.ts";
import { oneLine, plain, table } from "../view/text.ts";
import type { Controller } from "./controller.ts";
import { hang, type Look } from "./screen/look.ts";

const MOST_PATCH_LINES = 2000;

const fileLines = (files: Restored["files"], { paint, says }: Look): string[] =>
  table(files.map((file) => [paint("dim", says.file[file.status]), oneLine(file.path), lineCounts([file], paint)]));

export async function diff(ui: Controller): Promise<void> {
  const taskId = ui.printer?.taskId;
  const changes = taskId ? await ui.session.runtime.diff(taskId) : undefined;
  if (!changes?.files.length) return ui.tell(ui.says.noChanges);
  const patch = new TextDecoder().decode(changes.patch).replaceAll("\t", "    ");
  ui.print((look) => {
    const { paint, words } = look;
    const lines = patchLines(patch, paint);
    const hidden = lines.length - MOST_PATCH_LINES;
    const more = hidden > 0 ? [paint("dim", `… ${words.moreLines(hidden)}: troupe diff ${taskId}`)] : [];
    return hang("  ", [...lines.slice(0, MOST_PATCH_LINES), ...more, "", ...fileLines(changes.files, look)]);
  });
}

function report(ui: Controller, { files, conflicts, left, undo }: Restored): void {
  const { says, paint } = ui.terminal.theme;
  ui.print((look) => [
    `${paint("green", "✓")} ${says.undone(files.length)}`,
    ...hang("  ", fileLines(files, look)),
    ...(conflicts.length > 0 ? [paint("yellow", `  ${says.notUndone(oneLine(conflicts.join(", ")))}`)] : []),
    ...(left ? [paint("yellow", `  ${says.notOwn(oneLine(left.join(", ")))}`)] : []),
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
  report(ui, await session.atRest(() => runtime.restore(root.id, back)));
  if (isFirst) await ui.open(undefined);
  else if (ui.subtaskId) ui.stepInto(root.id);
  return plain(message.text);
}
