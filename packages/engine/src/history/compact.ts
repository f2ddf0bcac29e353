import { readReply } from "@troupe/machines";
import { summarise, type TaskState, textOf, UsageError } from "@troupe/protocol";
import { firstValueFrom, takeUntil } from "rxjs";
import { mayCondense } from "../hooks/around-turns.ts";
import type { RunContext, SharedServices } from "../run/context.ts";
import { knownTask, openAtRest } from "../run/open.ts";
import { condense, hasEarlierTurns } from "../turn/condense.ts";
import { admit, recordFailure, request } from "../turn/request.ts";
import type { CompactOptions } from "./api.ts";
import { endKilledRun } from "./idle-tree.ts";

/** Condenses at a person's wish, between runs, so that the task itself does not go on. */
export async function compact(services: SharedServices, taskId: string, { focus, ...options }: CompactOptions = {}) {
  const run = { ...(await openAtRest(services, taskId, options)), compaction: { focus } };
  const { state, log, host, feed, lease } = run;
  try {
    endKilledRun(run);
    await summariseAll(run, knownTask(state, taskId));
  } finally {
    await Promise.allSettled([host.release(taskId), run.close()]);
    feed.close();
    await log.commit().finally(() => lease.release(summarise(state, state.rootId, { held: false })));
  }
}

/** Nothing forces this, so without a whole summary the conversation stays as it is. */
async function summariseAll(run: RunContext, task: TaskState): Promise<void> {
  const { stops, masker } = run;
  const purpose = "summary";
  const refusal = (why = "It was interrupted.") => new UsageError(`Not compacted. ${masker.redact(why)}`);
  if (!hasEarlierTurns(task)) throw new UsageError(`There is nothing to compact: ${task.id} has no earlier turns.`);
  if (!(await mayCondense(run, task, "manual", run.compaction?.focus))) throw refusal("A PreCompact hook objects.");
  if (!(await admit(run, task, { purpose })).admitted) throw refusal((stops.pause ?? stops.halted)?.error);

  const reply$ = readReply(request(run, task, purpose), { taskId: task.id, purpose });
  const ended = await firstValueFrom(reply$.pipe(takeUntil(stops.of(task.id))), { defaultValue: undefined });
  if (!ended) throw refusal(stops.halted?.error);
  if (ended.type === "reply.whole" && ended.reply.stop !== "length" && textOf(ended.reply.blocks).trim()) {
    return condense(run, task, ended.reply);
  }
  const unusable = { kind: "transient", message: "The model wrote no whole summary." } as const;
  const failed = ended.type === "reply.failed" ? ended : { ...ended.reply, failure: unusable };
  recordFailure(run, task, { ...failed, purpose });
  throw refusal(failed.failure.message);
}
