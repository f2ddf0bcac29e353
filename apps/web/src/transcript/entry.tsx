import { type EventOf, firstChars, lastChars } from "@troupe/protocol";
import {
  type Draft,
  duration,
  type Entry,
  fenced,
  type MessageFate,
  plainLine,
  readableResult,
  reasonIn,
  verdictOf,
} from "@troupe/view";
import { parse } from "partial-json";
import { memo } from "react";
import { Images } from "../compose/images.tsx";
import { useApp } from "../context.ts";
import { Fold } from "../parts/fold.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Pre, scrolling } from "../parts/scrolling.tsx";
import { Banner } from "../parts/states.tsx";
import { Status } from "../parts/status.tsx";
import { ReviewRecord } from "../review/card.tsx";
import { CallLine, CallView } from "./call.tsx";

const ARRIVING_CHARS = 1200;

const Aside = ({ name, text, open }: { name: string; text: string; open?: boolean }) => (
  <Fold className="aside" name={name} subject={plainLine(text)} open={open}>
    <Markdown text={text} />
  </Fold>
);

const resultOf = (ending: { result?: string; output?: unknown }): string =>
  ending.output && typeof ending.output === "object"
    ? fenced(JSON.stringify(ending.output, null, 2), "json")
    : readableResult(ending);

export function MessageView({ message, fate }: { message: EventOf<"message.queued">; fate?: MessageFate }) {
  const { t } = useApp();
  return (
    <>
      <div ref={scrolling} className="message" data-state={fate?.state}>
        <p className="verbatim">{message.text}</p>
        <Images images={message.images} />
      </div>
      {fate && fate.state !== "read" && <p className="note unread">{t.chat.unread[fate.state]}</p>}
      {fate?.warnings?.map((warning) => (
        <Banner key={warning}>{t.translate(warning)}</Banner>
      ))}
    </>
  );
}

export const EntryView = memo(({ entry, running }: { entry: Entry; running: boolean }) => {
  const { t } = useApp();
  switch (entry.type) {
    case "message.queued":
      return <MessageView message={entry} />;
    case "text":
      return <Markdown text={entry.text} />;
    case "reasoning":
      return <Aside name={t.chat.reasoning} text={entry.text} />;
    case "call":
      return <CallView entry={entry} running={running} />;
    case "task.switched":
      return <p className="note">{t.chat.switched([entry.mode, entry.model?.model].filter(Boolean).join(" · "))}</p>;
    case "task.forked":
      return (
        <a className="note" href={`#/tasks/${entry.from}`}>
          {t.chat.forked(entry.from)}
        </a>
      );
    case "task.rewound":
      return <p className="note">{t.chat.rewound}</p>;
    case "request.failed":
      return (
        <p className="note" data-tone="person">
          {entry.retryInMs === undefined ? t.chat.requestFailed : t.chat.retry(duration(entry.retryInMs))}{" "}
          {t.translate(entry.failure.message)}
        </p>
      );
    case "history.condensed":
      return <Aside name={t.chat.condensed} text={entry.text} />;
    case "merge.returned":
      return <Aside name={t.chat.notMerged} text={entry.text} open />;
    case "review.asked":
      return (
        <Fold className="aside" name={t.review.offered} subject={firstChars(entry.files.join(", "), 200)}>
          <ReviewRecord review={entry} />
        </Fold>
      );
    case "review.decided":
      return (
        <div ref={scrolling} className="message">
          <b>{t.review[verdictOf(entry.decision)]}</b>
          <p className="verbatim">{reasonIn(entry.decision)}</p>
        </div>
      );
    case "workflow.started":
      return (
        <div ref={scrolling} className="message">
          <b>{t.workflow.again}</b>
        </div>
      );
    case "step.reused":
      return (
        <p className="note">
          ↺ {t.workflow.reused} · {entry.label}
        </p>
      );
    case "workflow.noted": {
      const { note } = entry;
      if (note.type === "phase") return <h3 className="phase-title">{note.title}</h3>;
      return note.type === "log" ? (
        <p className="verbatim">{note.text}</p>
      ) : (
        <p className="note">→ {note.state.replaceAll(",", ", ")}</p>
      );
    }
    case "task.ended":
      return (
        <div className="ending">
          <Status status={entry.status} />
          <Markdown text={entry.error === undefined ? resultOf(entry) : t.translate(entry.error)} />
        </div>
      );
  }
});

function argumentsSoFar(json: string): Record<string, unknown> {
  try {
    return Object(parse(json));
  } catch {
    return {};
  }
}

export const DraftView = memo(({ draft }: { draft: Draft }) => {
  const { t } = useApp();
  if (draft.type === "text.delta") return <Markdown text={draft.text} />;
  if (draft.type !== "arguments.delta") return <Aside name={t.chat.reasoning} text={draft.text} open />;
  const args = argumentsSoFar(draft.text);
  const growing = Object.values(args).at(-1);
  const isLong = typeof growing === "string" && (growing.includes("\n") || growing.length > 80);
  return (
    <Fold
      className="call"
      summary={<CallLine call={{ name: draft.name, args }} icon="running" tone="model" />}
      open={isLong}
    >
      <Pre className="tail">{lastChars(typeof growing === "string" ? growing : draft.text, ARRIVING_CHARS)}</Pre>
    </Fold>
  );
});
