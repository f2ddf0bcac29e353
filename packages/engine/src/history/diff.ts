import * as z from "zod";
import { patchPrefix } from "../folders/patch-prefix.ts";
import type { SharedServices } from "../run/context.ts";
import { parsed } from "../run/options.ts";
import type { CheckpointInfo, Diff } from "./api.ts";
import { checkpointOf, startOf } from "./points.ts";
import { previewTask } from "./preview.ts";
import { combineSpans, markersIn, netChanges, ownSpans } from "./spans.ts";

const Options = z.strictObject({ at: z.int().nonnegative().optional(), relative: z.boolean().optional() });

export async function diff(
  services: SharedServices,
  taskId: string,
  options: z.input<typeof Options> = {},
): Promise<Diff> {
  const { at, relative } = parsed(Options, options);
  const { idle, task } = await previewTask(services, taskId);
  const net =
    at === undefined
      ? await netChanges(idle, task)
      : await combineSpans(idle, await ownSpans(idle, [checkpointOf(task, at) ?? []].flat()));
  if (!net) return { taskId, files: [], patch: new Uint8Array(), markers: [] };

  const { store } = idle.folders;
  const prefix = relative ? "" : await patchPrefix(task.workspace, services.env);
  const [files, patch, marked] = await Promise.all([
    store.changes(net.before, net.after),
    store.patch(net.before, net.after, prefix),
    markersIn(idle, net.after),
  ]);
  const withMarkers = new Set(marked.flatMap(({ paths }) => paths));
  return { taskId, files, patch, markers: files.map(({ path }) => path).filter((path) => withMarkers.has(path)) };
}

export async function checkpoints(services: SharedServices, taskId: string): Promise<CheckpointInfo[]> {
  const { idle, task } = await previewTask(services, taskId);
  const list: CheckpointInfo[] = [
    { number: 0, seq: startOf(task), at: task.createdAt, taskId, label: "before the task", files: [] },
  ];
  for (const { seq, at, taskId, label, before, after } of task.checkpoints) {
    list.push({ number: list.length, seq, at, taskId, label, files: await idle.folders.store.changes(before, after) });
  }
  return list;
}
