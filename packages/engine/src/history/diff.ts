import * as z from "zod";
import { patchPrefix } from "../folders/patch-prefix.ts";
import type { SharedServices } from "../run/context.ts";
import { parsed } from "../run/options.ts";
import type { CheckpointInfo, Diff } from "./api.ts";
import { ownPartOf } from "./claims.ts";
import { checkpointOf, startOf } from "./points.ts";
import { previewTask } from "./preview.ts";
import { combineSpans, markersIn, netChanges, ownSpans } from "./spans.ts";
import { standingChanges } from "./standing.ts";

const Options = z
  .strictObject({ at: z.int().nonnegative(), relative: z.boolean(), withIgnored: z.boolean(), standing: z.boolean() })
  .partial();

export async function diff(
  services: SharedServices,
  taskId: string,
  options: z.input<typeof Options> = {},
): Promise<Diff> {
  const { at, relative, withIgnored, standing } = parsed(Options, options);
  const { idle, task } = await previewTask(services, taskId);
  const net =
    at === undefined
      ? await (standing ? standingChanges : netChanges)(idle, task)
      : await combineSpans(idle, await ownSpans(idle, [checkpointOf(task, at) ?? []].flat()));
  if (!net) return { taskId, files: [], ignored: [], patch: new Uint8Array(), markers: [] };

  const { store } = idle.folders;
  const prefix = relative ? "" : await patchPrefix(task.workspace, services.env);
  const ignored = (await store.ignoredChanges(net.before, net.after)).map(({ path }) => path);
  const generated = withIgnored ? [] : ignored.filter((path) => !idle.state.written.has(path));
  const shown = await store.pick(net.after, { owner: idle.state.rootId, from: net.before, paths: generated });
  const [files, patch, marked] = await Promise.all([
    store.changes(net.before, net.after),
    store.patch(net.before, shown, prefix),
    markersIn(idle, net.after),
  ]);
  const withMarkers = new Set(marked.flatMap(({ paths }) => paths));
  return {
    taskId,
    files,
    ignored,
    patch,
    markers: files.map(({ path }) => path).filter((path) => withMarkers.has(path)),
  };
}

export async function checkpoints(services: SharedServices, taskId: string): Promise<CheckpointInfo[]> {
  const { idle, task } = await previewTask(services, taskId);
  const list: CheckpointInfo[] = [
    { number: 0, seq: startOf(task), at: task.createdAt, taskId, label: "before the task", files: [] },
  ];
  for (const checkpoint of task.checkpoints) {
    const { seq, at, taskId, label, before, after } = await ownPartOf(idle, checkpoint);
    list.push({ number: list.length, seq, at, taskId, label, files: await idle.folders.store.changes(before, after) });
  }
  return list;
}
