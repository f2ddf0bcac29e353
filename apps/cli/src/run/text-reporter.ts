import { type Budget, type JournalEvent, type Summary, type TroupeEvent, textOf } from "@troupe/protocol";
import type { RunOptions } from "@troupe/runtime";
import { readableResult } from "@troupe/view";
import type { Cli } from "../cli.ts";
import { needsPerson, noticeText, terminalNotice } from "../notify.ts";
import { closingLine } from "../view/figures.ts";
import { nextSteps, type Step, stepLines, waysToSettle } from "../view/next-steps.ts";
import { Screen } from "../view/screen.ts";
import { oneLine, plain } from "../view/text.ts";
import { Transcript } from "../view/transcript.ts";
import { reportLines } from "../view/workflow.ts";

function stepsAfter(event: TroupeEvent): Step[] {
  if (event.type === "call.asked") return waysToSettle({ ...event, reason: event.ask.reason });
  return event.type === "review.asked" ? waysToSettle({ ...event, callId: event.reviewId, reason: "review" }) : [];
}

/** Progress on stderr as it happens; then the result on stdout, and how to go on. */
export class TextReporter {
  readonly #cli: Cli;
  readonly #options: RunOptions | undefined;
  readonly #screen: Screen;
  readonly #transcript: Transcript;
  readonly #rings: boolean;
  #startedAt = Date.now();
  #endedAt: number | undefined;
  #budget: Budget = {};
  #lastWords = "";

  constructor(
    cli: Cli,
    { options, rings }: { options?: RunOptions; rings: boolean },
    history: readonly JournalEvent[],
  ) {
    this.#cli = cli;
    this.#options = options;
    this.#rings = rings;
    this.#screen = new Screen(cli.stderr, (spinner) => this.#transcript.activity(spinner));
    this.#transcript = new Transcript(cli.stderr, (line) => this.#screen.print(line));
    this.#transcript.recall(history);
  }

  event(event: TroupeEvent): void {
    if (event.type === "run.started") [this.#budget, this.#startedAt] = [event.budget, event.at];
    if (event.type === "run.ended") this.#endedAt = event.at;
    if (this.#rings && needsPerson(event) && "at" in event && event.at >= performance.timeOrigin)
      this.#cli.stderr.write(terminalNotice(noticeText(event.taskId, "waiting", "en")));
    if (event.type === "reply.received") this.#lastWords = textOf(event.blocks);
    this.#transcript.add(event);
    const steps = this.#options?.onAsk === "wait" ? stepsAfter(event) : [];
    for (const line of stepLines(steps, this.#cli.stderr.paint, "  ")) this.#screen.print(line);
    this.#screen.refresh();
  }

  stopping(): void {
    this.#screen.print(this.#cli.stderr.paint("yellow", "Stopping. Press Ctrl-C again to exit at once."));
  }

  end(summary: Summary): void {
    const { stdout, stderr } = this.#cli;
    this.#transcript.finish();
    this.#screen.close();
    const given = summary.workflow ? readableResult(summary) : summary.result;
    const result = summary.status === "completed" ? given : null;
    // A plain answer has just been streamed, and whoever watched it need not read it twice.
    const isWatched = stdout.sharesReaderWith(stderr);
    if (result && !(isWatched && result.trim() === this.#lastWords.trim())) {
      if (isWatched) stderr.line();
      stdout.line(plain(result).trimEnd());
    }
    stderr.lines([
      "",
      ...summary.declined.map(({ taskId, tool }) => stderr.paint("yellow", `Declined: ${oneLine(tool)} in ${taskId}`)),
      ...reportLines(summary.workflow, stderr.paint),
      closingLine(summary, (this.#endedAt ?? Date.now()) - this.#startedAt, stderr.paint),
      ...nextSteps(summary, { options: this.#options, budget: this.#budget, paint: stderr.paint }),
    ]);
  }
}
