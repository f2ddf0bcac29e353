import { loadEnv } from "@troupe/project";
import type { JournalEvent, Summary, TroupeEvent } from "@troupe/protocol";
import type { Run, RunOptions } from "@troupe/runtime";
import type { Cli } from "../cli.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { wantsNotices } from "../notify.ts";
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

export async function reporterFor(cli: Cli, { format, options, history }: Reporting): Promise<Reporter> {
  if (format === "text") {
    const rings = options?.onAsk === "wait" && cli.stderr.isTerminal && wantsNotices(await loadEnv(cli.env));
    return new TextReporter(cli, { options, rings }, (await history?.()) ?? []);
  }
  return {
    event(event) {
      if (event.type === "warning") cli.warn(event.message);
      if (format === "stream-json") printJson(cli.stdout, format, event);
    },
    end: (summary) => printJson(cli.stdout, format, format === "json" ? summary : { type: "result", ...summary }),
  };
}

export const exitCodeOf = ({ status }: Summary): number =>
  EXIT_CODES[status === "running" || status === "cancelled" ? "interrupted" : status];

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
    const code = exitCodeOf(summary);
    cli.exitCode = (code === EXIT_CODES.interrupted ? interruption.exitCode : undefined) ?? code;
    return summary;
  });
}
