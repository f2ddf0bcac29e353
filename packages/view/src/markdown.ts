import { firstChars, type Summary, summarise } from "@troupe/protocol";
import { shownResult, subjectOf, verbOf } from "./calls.ts";
import { cacheHitRate, compact, dollars, sentTokens } from "./figures.ts";
import type { Recording } from "./recording.ts";
import { reasonIn, verdictOf } from "./review.ts";
import { type CallEntry, type Entry, isShownElsewhere } from "./transcript.ts";

const TITLE_CHARS = 100;

/** The start of a model's Markdown, for a place that shows one plain line. A glob's `**` stays. */
export const plainLine = (markdown: string, chars = 200): string =>
  firstChars(
    firstChars(markdown, 2 * chars)
      .replace(/^ *(?:```.*|#{1,6} |> )/gm, "")
      .replace(/`([^`\n]+)`|(?<![/*])\*\*(?![\s/*])(.+?)\*\*/g, (_, code, bold) => code ?? bold.replaceAll("`", ""))
      .replace(/\s+/g, " ")
      .trim(),
    chars,
  );
const VERDICTS = { accepted: "**Accepted**", sentBack: "**Sent back**", discarded: "**Discarded**" };

/** A task and its subtree as a Markdown document. No text from a person, a model or a tool becomes markup in it. */
export function toMarkdown(recording: Recording, taskId: string, { held }: { held: boolean }): string {
  const top = summarise(recording.head, taskId, { held });
  const tasks = flatten(top);
  const sections = tasks.flatMap((task) => [
    `## ${inline(task.id)}`,
    ...recording.transcriptAt(task.id, recording.head.seq).entries.flatMap(blocksOf),
  ]);
  return `${[`# ${titleOf(top)}`, table(tasks), ...sections].join("\n\n")}\n`;
}

export const flatten = (task: Summary): Summary[] => [task, ...task.children.flatMap(flatten)];

const inline = (text: string): string =>
  text
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[\\`*_[\]<>&|~$#!@]|:(?=\/\/)|(?<=www)\./gi, "\\$&");

const titleOf = ({ title }: Summary): string => inline(firstChars(title, TITLE_CHARS));

/** A code block that no line of the text can close. Inside it, mentions and slash commands are only text. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

const block = (text: string, language = "text"): string => fenced(text.trimEnd(), language);

function table(tasks: readonly Summary[]): string {
  const rows = tasks.map(({ id, mode, model, status, held, usage }) => [
    ...[id, mode, model, held ? "held" : status].map(inline),
    compact(sentTokens(usage) + usage.outputTokens),
    `${cacheHitRate(usage)}%`,
    inline(dollars(usage.costUsd)),
  ]);
  const head = ["Task", "Mode", "Model", "Status", "Tokens", "Cached", "Cost"];
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function blocksOf(entry: Entry): string[] {
  switch (entry.type) {
    case "message.queued":
      return [`**Message**${entry.images?.length ? " (its images are left out)" : ""}`, block(entry.text)];
    case "text":
      return ["**Model**", block(entry.text, "markdown")];
    case "reasoning":
      return ["**Reasoning**", block(entry.text)];
    case "call":
      return isShownElsewhere(entry) ? [] : callBlocks(entry);
    case "task.switched":
      return [`*Now ${inline([entry.mode, entry.model?.model].filter(Boolean).join(", "))}*`];
    case "task.forked":
      return [`*Forked here from ${inline(entry.from)}*`];
    case "task.rewound":
      return [`*The conversation was taken back to event ${entry.to}*`];
    case "request.failed":
      return [`*A request failed: ${inline(entry.failure.message)}*`];
    case "history.condensed":
      return ["**Condensed**", block(entry.text)];
    case "merge.returned":
      return ["**Not merged**", block(entry.text)];
    case "review.asked": {
      const { files, result, check } = entry;
      const checked = check ? [`**Passed** ${inline(check.command)}`, block(check.output)] : [];
      return [`**Up for review** ${inline(files.join(", "))}`, block(result, "markdown"), ...checked];
    }
    case "review.decided": {
      const reason = reasonIn(entry.decision);
      return [VERDICTS[verdictOf(entry.decision)], ...(reason ? [block(reason)] : [])];
    }
    case "workflow.started":
      return ["*Started again*"];
    case "step.reused":
      return [`*Reused: ${inline(entry.label ?? "")}*`];
    case "workflow.noted": {
      const { note } = entry;
      if (note.type === "phase") return [`**Phase** ${inline(note.title)}`];
      return [note.type === "log" ? block(note.text) : `*In ${inline(note.state)}*`];
    }
    case "task.ended":
      return [`**Task ${entry.status}**`, block(entry.error ?? entry.result ?? "", "markdown")];
  }
}

function callBlocks({ call, outcome, childId }: CallEntry): string[] {
  const status = outcome?.status === "ok" ? "" : ` (${outcome?.status ?? "no result yet"})`;
  const heading =
    `**${inline(verbOf(call.name))}** ${inline((call.name === "new_task" && childId) || subjectOf(call))}`.trimEnd() +
    status;
  if (!outcome) return [heading];
  return [heading, outcome.diff ? block(outcome.diff, "diff") : block(shownResult(call, outcome))];
}
