import type { JournalEvent, Summary, TroupeEvent } from "@troupe/protocol";
import type { Run, RunOptions } from "@troupe/runtime";
import type { Cli } from "../cli.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { type Format, printJson } from "../options.ts";
import { interruptibly } from "./signals.ts";
import { TextReporter } from "./text-reporter.ts";

interface Reporter {
  event(event: TroupeEvent): void;
  /** A signal came, and the tree is stopping. */
  stopping?(): void;
  end(summary: Summary): void;
}

interface Reporting {
  format: Format;
  /** The flags to repeat in the command that continues the run. Without them, no such command is offered. */
  options?: RunOptions;
  /** For a tree that has run before: its journal so far, which names the calls that are still open. */
  history?: () => Promise<JournalEvent[]>;
}

async function reporterFor(cli: Cli, { format, options, history }: Reporting): Promise<Reporter> {
  if (format === "text") {
    return new TextReporter(cli, options, (await history?.()) ?? []);
  }
  return {
    event(event) {
      if (event.type === "warning") cli.warn(event.message);
      if (format === "stream-json") printJson(cli.stdout, format, event);
    },
    end: (summary) => printJson(cli.stdout, format, format === "json" ? summary : { type: "result", ...summary }),
  };
}

/** Starts a run and follows it to its end: prints it, passes signals on to it, and sets the exit code. */
export function reportRun(
  cli: Cli,
  start: (signal: AbortSignal) => Promise<Run>,
  reporting: Reporting,
): Promise<Summary> {
  return interruptibly(async (interruption) => {
    const reporter = await reporterFor(cli, reporting);
    const run = await start(interruption.signal);
    run.events$.subscribe((event) => reporter.event(event));
    const stop = () => {
      reporter.stopping?.();
      run.interrupt();
    };
    if (interruption.signal.aborted) stop();
    else interruption.signal.addEventListener("abort", stop);

    const summary = await run.result;
    reporter.end(summary);
    const status = summary.status === "running" || summary.status === "cancelled" ? "interrupted" : summary.status;
    cli.exitCode = (status === "interrupted" ? interruption.exitCode : undefined) ?? EXIT_CODES[status];
    return summary;
  });
}
