import type { Batches } from "@troupe/batch";
import type { Run, Tasks } from "@troupe/engine";
import { type Command, commandsToAnswer, type KeyedLock, messageOf, type Summary } from "@troupe/protocol";
import type { Session, SessionOptions } from "./api.ts";
import type { Deltas } from "./deltas.ts";
import { follow } from "./follow.ts";

/** What all the sessions of one runtime share. */
export interface SessionServices {
  tasks: Tasks;
  batches: Pick<Batches, "findRow" | "continueRow">;
  deltas: Deltas;
  /** The folder through which processes show each other their deltas. */
  relay: string;
  /** By root id. Commands go one at a time, so that two messages cannot both start or resume a tree. */
  lock: KeyedLock<string>;
  closed: AbortSignal;
  warn(taskId: string, message: string): void;
}

type RunOptions = SessionOptions & { signal: AbortSignal };

export function sessionFor(services: SessionServices, id: string, { isNew }: { isNew: boolean }): Session {
  const { tasks, batches, deltas, lock, closed } = services;
  let run: Run | undefined;
  let ended: Summary | undefined;
  let interruption = new AbortController();
  let stopping: Promise<unknown> | undefined;
  /** How many commands were sent to a run that has not acted on them yet. */
  let pending = 0;

  function inOrder<Result>(options: SessionOptions | undefined, work: (options: RunOptions) => Promise<Result>) {
    const { signal } = interruption;
    return lock.run(async () => {
      await stopping;
      return work({ ...options, signal });
    }, id);
  }

  function adopt(begun: Run): void {
    isNew = false;
    run = begun;
    void begun.result.then((summary) => {
      if (run === begun) [run, ended] = [undefined, summary];
    });
  }

  /** False if the tree is running already, also when another process resumed it just now. */
  async function resumeIfIdle(taskId: string, options: Parameters<Tasks["resume"]>[1]): Promise<boolean> {
    if (await tasks.isRunning(id)) return false;
    try {
      adopt(await tasks.resume(taskId, options));
      return true;
    } catch (error) {
      if (await tasks.isRunning(id)) return false;
      throw error;
    }
  }

  /** A command can arrive just as its run completes or blocks. It is stored by then, and a new run acts on it. */
  async function resumeIfMissed(command: Command, after: number, options: RunOptions): Promise<void> {
    const signal = AbortSignal.any([closed, options.signal]);
    let isQueued = false;
    for await (const { events, held } of follow(tasks, deltas, { rootId: id, after, signal })) {
      for (const event of events.filter(({ taskId }) => taskId === command.taskId)) {
        isQueued ||= command.type === "message" && event.type === "message.queued";
        if (isQueued && event.type === "turn.prepared") return;
        if (command.type === "decide" && event.type === "call.settled" && event.callId === command.callId) return;
        if (command.type === "decide" && event.type === "task.ended") return;
      }
      if (held === false) break;
    }
    await lock.run(async () => {
      if (signal.aborted) return;
      const { status } = await tasks.show(id);
      if (status === "completed" || status === "blocked") await resumeIfIdle(id, options);
    }, id);
  }

  async function sendToRun(command: Command, options: RunOptions): Promise<void> {
    const after = (await tasks.history(id)).length;
    await tasks.send(command);
    pending++;
    void resumeIfMissed(command, after, options)
      .catch((error) => services.warn(id, `The task will act on that when it is resumed. ${messageOf(error)}`))
      .finally(() => pending--);
  }

  /** A row whose question the message answers goes on in its batch, as after a decision. False for any other message. */
  async function answerRow(message: Parameters<typeof commandsToAnswer>[1]): Promise<boolean> {
    const row = await batches.findRow(id);
    if (!row) return false;
    const commands = commandsToAnswer((await tasks.show(message.taskId)).waiting, message);
    if (commands.length === 0) return false;
    for (const command of commands) await tasks.send(command);
    await batches
      .continueRow(row)
      .catch((error) => services.warn(id, `The answer is stored, but the row could not go on. ${messageOf(error)}`));
    return true;
  }

  function interrupt(): void {
    stopping = run?.result ?? stopping;
    interruption.abort();
    interruption = new AbortController();
  }

  return {
    id,
    get run() {
      return run;
    },
    interrupt,

    say: ({ text, images, commands, taskId = id }, given) =>
      inOrder(given, async (options) => {
        if (isNew) return adopt(await tasks.start({ ...options, id, prompt: text, images, commands }));
        if (!run && (await answerRow({ taskId, text, images, commands }))) return;
        if (await resumeIfIdle(taskId, { ...options, message: text, images, commands })) return;
        await sendToRun({ type: "message", taskId, text, images, commands }, options);
      }),

    decide: (decision, given) =>
      inOrder(given, async (options) => {
        const command = { ...decision, type: "decide" } as const;
        // A batch's row goes on as a part of its batch, with that batch's options.
        const row = run ? undefined : await batches.findRow(id);
        if (!row && (await tasks.isRunning(id))) return sendToRun(command, options).then(() => ({}));
        await tasks.send(command);
        return (row ? batches.continueRow(row) : resumeIfIdle(id, options)).then(
          () => ({}),
          (error) => ({ notResumed: messageOf(error) }),
        );
      }),

    resume: (given) => inOrder(given, async (options) => adopt(run ?? (await tasks.resume(id, options)))),

    async *follow({ after = 0, signal = closed } = {}) {
      // A tree counts as held in the moment between a run that missed a command and the run that acts on it.
      const isRunning = async () => run !== undefined || pending > 0 || tasks.isRunning(id);
      const history: Tasks["history"] = async (...args) => (isNew ? [] : tasks.history(...args));
      const reader = { rootId: id, after, relay: services.relay, signal: AbortSignal.any([closed, signal]) };
      let told = ended;
      for await (const frame of follow({ events$: tasks.events$, isRunning, history }, deltas, reader)) {
        if (frame.held !== false || ended === told) yield frame;
        else {
          told = ended;
          yield { ...frame, ended };
        }
      }
    },

    stop() {
      interrupt();
      return lock.run(async () => {
        stopping = run?.result ?? stopping;
        run = undefined;
        await stopping;
      }, id);
    },
  };
}
