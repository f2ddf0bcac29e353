import { firstChars, type Message, textOf } from "@troupe/protocol";
import { compact, type Recording, requestAt, sentTokens, verbOf } from "@troupe/view";
import { memo, useMemo } from "react";
import { Images } from "../compose/images.tsx";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { Fold } from "../parts/fold.tsx";
import { Banner, Empty } from "../parts/states.tsx";
import { costOf, Figure } from "../parts/status.tsx";
import type { Cursor, Scene } from "./scene.ts";

const json = (value: unknown) => JSON.stringify(value, null, 2);

function MessageText({ message }: { message: Message }) {
  if (message.role === "assistant") {
    const blocks = message.blocks.map((block) =>
      block.type === "call" ? `${block.name} ${json(block.args)}` : block.text,
    );
    return <pre>{blocks.join("\n\n")}</pre>;
  }
  const results = message.results.map(({ callId, text }) => `[${callId}]\n${text}`);
  const images = [
    ...message.results.flatMap((result) => result.images),
    ...message.parts.filter((part) => part.type === "image"),
  ];
  return (
    <>
      <pre>{[...results, textOf(message.parts)].join("\n\n").trim()}</pre>
      <Images images={images} />
    </>
  );
}

const previewOf = (message: Message): string =>
  message.role === "user"
    ? (message.results[0]?.text ?? textOf(message.parts).replace(/<user_message>|<\/user_message>.*/gs, ""))
    : message.blocks.map((block) => (block.type === "call" ? verbOf(block.name) : block.text)).join(" · ");

/** `known` counts the task's events, which grow when the request is answered. */
const Sent = memo(
  ({ recording, taskId, seq, known }: { recording: Recording; taskId: string; seq: number; known: number }) => {
    const { t, attempt } = useApp();
    const { request, answer, forSummary } = useMemo(
      () => requestAt(recording, taskId, seq),
      [recording, taskId, seq, known],
    );
    const { model, system, tools, messages } = request;
    return (
      <>
        <dl className="figures">
          <Figure name={t.model} value={model.model} />
          {answer && <Figure name={t.request.sent} value={compact(sentTokens(answer.tokens))} />}
          {answer && <Figure name={t.figures.cached} value={compact(answer.tokens.cacheReadTokens)} />}
          {answer && <Figure name={t.request.received} value={compact(answer.tokens.outputTokens)} />}
          {answer && <Figure name={t.figures.cost} value={costOf(answer)} />}
        </dl>
        {forSummary && <Banner>{t.request.forSummary}</Banner>}
        {answer?.type === "request.failed" && <Banner failed>{answer.failure.message}</Banner>}
        <Fold className="call" name={t.request.system} subject={firstChars(system, 100)}>
          <pre>{system}</pre>
        </Fold>
        <Fold className="call" name={t.request.tools} subject={tools.map(({ name }) => name).join(", ")}>
          <pre>{json(tools)}</pre>
        </Fold>
        {messages.map((message, index) => (
          <Fold
            className="call"
            key={index}
            name={t.request[message.role]}
            subject={firstChars(previewOf(message), 100)}
            open={index === messages.length - 1}
          >
            <MessageText message={message} />
          </Fold>
        ))}
        <Button onClick={() => attempt(() => navigator.clipboard.writeText(json(request)), t.request.copied)}>
          {t.request.copy}
        </Button>
      </>
    );
  },
);

/** The last request that the selected task had sent at the moment in view. */
export function Request({ scene, onCursor }: { scene: Scene; onCursor(cursor: Cursor): void }) {
  const { recording, task, seq } = scene;
  const { t } = useApp();
  const events = recording.eventsOf(task.id);
  const requests = events.filter(({ type }) => type === "request.sent");
  const index = requests.findLastIndex((request) => request.seq <= seq);
  const sent = requests[index];
  if (!sent) return <Empty title={t.request.none} />;
  const stepper = (step: number) => {
    const to = requests[index + step]?.seq;
    return { disabled: !to, onClick: () => to && onCursor({ seq: to, time: recording.lanes.clock[to] ?? 0 }) };
  };
  return (
    <div className="sheet">
      <div className="section-head">
        <h2>{t.request.title(index + 1, requests.length)}</h2>
        <Button look="quiet" icon="back" label={t.request.previous} {...stepper(-1)} />
        <Button look="quiet" icon="forward" label={t.request.next} {...stepper(1)} />
      </div>
      <Sent recording={recording} taskId={task.id} seq={sent.seq} known={events.length} />
    </div>
  );
}
