import { type Span, type TaskState, unmergedOf } from "@troupe/protocol";
import * as z from "zod";
import { patchPrefix } from "../folders/patch-prefix.ts";
import type { SharedServices } from "../run/context.ts";
import { parsed } from "../run/options.ts";
import type { CheckpointInfo, Diff } from "./api.ts";
import type { IdleTree } from "./idle-tree.ts";
import { checkpointOf, startOf } from "./points.ts";
import { previewTask } from "./preview.ts";
import { markersIn, ownSpans, replay } from "./spans.ts";

const Options = z.strictObject({ at: z.int().nonnegative().optional() });

export async function diff(services: SharedServices, taskId: string, options: { at?: number } = {}): Promise<Diff> {
  const { at } = parsed(Options, options);
  const { idle, task } = await previewTask(services, taskId);
  const net = await combineSpans(idle, await spansToShow(idle, task, at));
  if (!net) return { taskId, files: [], patch: new Uint8Array(), markers: [] };

  const { store } = idle.folders;
  const [files, patch, marked] = await Promise.all([
    store.changes(net.before, net.after),
    patchPrefix(task.workspace, services.env).then((prefix) => store.patch(net.before, net.after, prefix)),
    markersIn(idle, net.after),
  ]);
  const withMarkers = new Set(marked.flatMap(({ paths }) => paths));
  return { taskId, files, patch, markers: files.map(({ path }) => path).filter((path) => withMarkers.has(path)) };
}

async function spansToShow(idle: IdleTree, task: TaskState, at: number | undefined): Promise<Span[]> {
  if (at !== undefined) return ownSpans(idle, [checkpointOf(task, at) ?? []].flat());
  return [...(await ownSpans(idle, task.delivered)), unmergedOf(task) ?? []].flat();
}

/** One span, in which each file goes from how the first of these that touches it found it, through their changes only. */
async function combineSpans(idle: IdleTree, spans: readonly Span[]): Promise<Span | undefined> {
  const { store } = idle.folders;
  const owner = idle.state.rootId;
  if (!spans[0]) return undefined;
  const net = { before: spans[0].before, after: spans[0].before };
  const touched = new Set<string>();
  for (const span of spans) {
    const paths = (await store.changedPaths(span.before, span.after)).filter((path) => !touched.has(path));
    for (const path of paths) touched.add(path);
    const asFound = { owner, from: span.before, paths };
    net.before = await store.pick(net.before, asFound);
    net.after = (await replay(idle, await store.pick(net.after, asFound), span)).snapshot;
  }
  return net;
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
