import type { EventOf } from "@troupe/protocol";
import { Recording } from "@troupe/view";
import type { Cli } from "../cli.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import type { Format } from "../options.ts";
import { exitCodeOf, reporterFor } from "./report.ts";
import { interruptibly } from "./signals.ts";
import { needsOnlyPerson } from "./standstill.ts";

/** A run can look stuck for a moment, as when it is about to find that a rule now allows what was asked. */
const SETTLE_MS = 500;

/** Prints a tree's latest run from its start, whichever process has it, and ends as `run` would. A signal ends only this. */
export function watchRun(cli: Cli, rootId: string, { format, onAsk }: { format: Format; onAsk?: "block" | "wait" }) {
  return interruptibly(async (interruption) => {
    const runtime = await cli.runtime();
    const journal = await runtime.history(rootId);
    const start = journal.findLast((event): event is EventOf<"run.started"> => event.type === "run.started");
    const earlier = journal.slice(0, start ? start.seq - 1 : undefined);
    const options = { ...start?.options, onAsk };
    const reporter = await reporterFor(cli, { format, options, history: async () => earlier });
    const recording = new Recording(rootId, earlier);
    const stuck = new AbortController();
    const signal = AbortSignal.any([interruption.signal, stuck.signal]);
    let timer: NodeJS.Timeout | undefined;

    for await (const { events, held } of runtime.openSession(rootId).follow({ after: earlier.length, signal })) {
      for (const event of events) {
        recording.add(event);
        reporter.event(event);
      }
      if (held === false) break;
      if (events.some((event) => "seq" in event)) {
        clearTimeout(timer);
        if (onAsk !== "wait" && needsOnlyPerson(recording)) timer = setTimeout(() => stuck.abort(), SETTLE_MS);
      }
    }
    clearTimeout(timer);
    const summary = await runtime.show(rootId);
    reporter.end(summary);
    cli.exitCode = interruption.exitCode ?? (summary.status === "running" ? EXIT_CODES.blocked : exitCodeOf(summary));
  });
}
