// The process behind `--detach`. It has no terminal: people reach its task through the journal and the inbox.
import { once } from "node:events";
import { loadEnv } from "@troupe/project";
import { messageOf, UsageError } from "@troupe/protocol";
import { createRuntime, type Run, type Runtime } from "@troupe/runtime";
import { languageIn } from "../language.ts";
import { needsPerson, noticeText, notifyDesktop, wantsNotices } from "../notify.ts";
import type { Job, Receipt } from "./detach.ts";
import { interruptibly } from "./signals.ts";

/** Subtasks often ask together, and one notification serves them all. */
const NOTICE_PAUSE_MS = 10_000;

const answer = (receipt: Receipt) => new Promise((resolve) => process.send?.(receipt, resolve));

function begin(runtime: Runtime, job: Job, signal: AbortSignal): Promise<Run> {
  const more = { onAsk: job.options.onAsk ?? "wait", signal };
  if (job.type === "resume") return runtime.resume(job.taskId, { ...job.options, ...more });
  if (job.type === "workflow") return runtime.workflows.start({ ...job.options, ...more });
  return runtime.start({ ...job.options, ...more });
}

async function perform(runtime: Runtime, job: Job, signal: AbortSignal): Promise<void> {
  const env = await loadEnv(process.env);
  // Whoever leaves before hearing that the task has begun does not expect it to run.
  const abandoned = new AbortController();
  const abandon = () => abandoned.abort();
  process.once("disconnect", abandon);
  const run = await begin(runtime, job, AbortSignal.any([signal, abandoned.signal]));
  const notify = async (about: Parameters<typeof noticeText>[1]) => {
    if (wantsNotices(env)) await notifyDesktop(noticeText(run.id, about, languageIn(env)));
  };

  const warnings: string[] = [];
  let notifiedAt = 0;
  await new Promise<void>((begun) => {
    run.events$.subscribe({
      next(event) {
        // The warnings of its start come before its first stored event.
        if ("seq" in event) begun();
        if (event.type === "warning") warnings.push(event.message);
        if (!needsPerson(event) || Date.now() - notifiedAt < NOTICE_PAUSE_MS) return;
        notifiedAt = Date.now();
        void notify("waiting");
      },
      complete: begun,
    });
  });
  const summary = await runtime.show(run.id);
  process.off("disconnect", abandon);
  await answer({ summary, warnings });

  const { status } = await run.result;
  if (status !== "interrupted") await notify(status);
}

process.title = "troupe detached";
const [job] = (await once(process, "message")) as [Job];
await interruptibly(async ({ signal }) => {
  const runtime = await createRuntime();
  await perform(runtime, job, signal).finally(() => runtime.close());
}).catch((error) => answer({ error: messageOf(error), isUsage: error instanceof UsageError }));
process.exit();
