import { firstChars, type Message, textOf } from "@troupe/protocol";
import { compact, requestsOf, type SentRequest, sentTokens, verbOf } from "@troupe/view";
import { Fragment, memo, useMemo, useState } from "react";
import { Images } from "../compose/images.tsx";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { Fold } from "../parts/fold.tsx";
import { Pre } from "../parts/scrolling.tsx";
import { Banner, Empty } from "../parts/states.tsx";
import { costOf, Figure } from "../parts/status.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { usePanes } from "./panes.ts";
import type { Scene } from "./scene.ts";
import { Wire } from "./wire.tsx";

const json = (value: unknown) => JSON.stringify(value, null, 2);

function MessageText({ message }: { message: Message }) {
  if (message.role === "assistant") {
    const blocks = message.blocks.map((block) =>
      block.type === "call" ? `${block.name} ${json(block.args)}` : block.text,
    );
    return <Pre>{blocks.join("\n\n")}</Pre>;
  }
  const results = message.results.map(({ callId, text }) => `[${callId}]\n${text}`);
  const images = [
    ...message.results.flatMap((result) => result.images),
    ...message.parts.filter((part) => part.type === "image"),
  ];
  return (
    <>
      <Pre>{[...results, textOf(message.parts)].join("\n\n").trim()}</Pre>
      <Images images={images} />
    </>
  );
}

const previewOf = (message: Message): string =>
  message.role === "user"
    ? (message.results[0]?.text ?? textOf(message.parts).replace(/<user_message>|<\/user_message>.*/gs, ""))
    : message.blocks.map((block) => (block.type === "call" ? verbOf(block.name) : block.text)).join(" · ");

function Messages({ sent: { request, kept, divergence } }: { sent: SentRequest }) {
  const { t, attempt } = useApp();
  const { system, tools, messages } = request;
  const from = divergence?.place ?? kept;
  const mark = (place: typeof from) =>
    place === from && (
      <p className="boundary" data-tone={divergence ? "person" : "done"}>
        {divergence ? t.request.differs : t.request.added}
      </p>
    );
  return (
    <>
      {mark("model")}
      {mark("tools")}
      <Fold className="call" name={t.request.tools} subject={tools.map(({ name }) => name).join(", ")}>
        <Pre>{json(tools)}</Pre>
      </Fold>
      {mark("system")}
      <Fold className="call" name={t.request.system} subject={firstChars(system, 100)}>
        <Pre>{system}</Pre>
      </Fold>
      {messages.map((message, index) => (
        <Fragment key={index}>
          {mark(index)}
          <Fold
            className="call"
            name={t.request[message.role]}
            subject={firstChars(previewOf(message), 100)}
            open={index === messages.length - 1}
          >
            <MessageText message={message} />
          </Fold>
        </Fragment>
      ))}
      <Button onClick={() => attempt(() => navigator.clipboard.writeText(json(request)), t.request.copied)}>
        {t.request.copy}
      </Button>
    </>
  );
}

function Continuity({ sent: { request, kept, divergence } }: { sent: SentRequest }) {
  const { t } = useApp();
  if (kept === undefined) return null;
  if (!divergence) return <p className="note">{t.request.extends(kept, request.messages.length - kept)}</p>;
  const { place, cause, was, is } = divergence;
  return (
    <div className="trouble" data-tone="person">
      <b>{t.request.diverges(typeof place === "number" ? t.request.message(place + 1) : t.request.places[place])}</b>
      <p>
        {cause && t.request.causes[cause]} {t.request.uncached}
      </p>
      <dl className="excerpts">
        <dt>{t.request.was}</dt>
        <dd className="code">{was}</dd>
        <dt>{t.request.is}</dt>
        <dd className="code">{is}</dd>
      </dl>
    </div>
  );
}

const Sent = memo(({ taskId, seq, sent }: { taskId: string; seq: number; sent: SentRequest }) => {
  const { t, readOnly } = useApp();
  const [view, setView] = useState<"messages" | "wire">("messages");
  const { request, answer, forSummary } = sent;
  const tabs = (["messages", "wire"] as const).map((id) => ({ id, name: t.request.views[id] }));
  return (
    <>
      <dl className="figures">
        <Figure name={t.model} value={request.model.model} />
        {answer && <Figure name={t.request.sent} value={compact(sentTokens(answer.tokens))} />}
        {answer && <Figure name={t.figures.cached} value={compact(answer.tokens.cacheReadTokens)} />}
        {answer && <Figure name={t.request.received} value={compact(answer.tokens.outputTokens)} />}
        {answer && <Figure name={t.figures.cost} value={costOf(answer)} />}
      </dl>
      {forSummary && <Banner>{t.request.forSummary}</Banner>}
      {answer?.type === "request.failed" && <Banner failed>{answer.failure.message}</Banner>}
      <Continuity sent={sent} />
      {!readOnly && <Tabs<typeof view> label={t.request.view} tabs={tabs} selected={view} onSelect={setView} />}
      {/* The answer tells what the request had to give up. */}
      {view === "wire" ? <Wire key={answer?.seq} {...{ taskId, seq }} /> : <Messages sent={sent} />}
    </>
  );
});

/** The last request that the selected task had sent at the moment in view. */
export function Request({ scene: { recording, task, seq } }: { scene: Scene }) {
  const { t } = useApp();
  const { goTo } = usePanes();
  const known = recording.eventsOf(task.id).length;
  const requests = useMemo(() => [...requestsOf(recording, task.id)], [recording, task.id, known]);
  const index = requests.findLastIndex(([at]) => at <= seq);
  const [at, sent] = requests[index] ?? [];
  if (!at || !sent) return <Empty title={t.request.none} />;
  const stepper = (to: number) => {
    const [other] = requests[to] ?? [];
    return { disabled: !other, onClick: () => other && goTo(other) };
  };
  const diverging = requests.flatMap(([, { divergence }], other) => (divergence ? other : []));
  return (
    <div className="sheet">
      <div className="section-head">
        <h2>{t.request.title(index + 1, requests.length)}</h2>
        <Button look="quiet" icon="back" label={t.request.previous} {...stepper(index - 1)} />
        <Button look="quiet" icon="forward" label={t.request.next} {...stepper(index + 1)} />
      </div>
      {diverging.length > 0 && (
        <p className="note divergences">
          {t.request.divergences}
          {diverging.map((other) => (
            <button key={other} type="button" aria-current={other === index} {...stepper(other)}>
              {other + 1}
            </button>
          ))}
        </p>
      )}
      <Sent taskId={task.id} seq={at} sent={sent} />
    </div>
  );
}
