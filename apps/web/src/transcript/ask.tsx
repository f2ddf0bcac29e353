import type { Ask, Call, Decision } from "@troupe/protocol";
import { linesOfFile, proposalOf, spelledOut } from "@troupe/view";
import { Fragment, memo, useState } from "react";
import { keepAsDraft, useText } from "../compose/draft.ts";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { DiffLines } from "../parts/diff.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Pre } from "../parts/scrolling.tsx";
import { Banner } from "../parts/states.tsx";
import { Status } from "../parts/status.tsx";
import type { Scene } from "../task/scene.ts";
import { useSteering } from "../task/steering.ts";

interface Props {
  scene: Scene;
  taskId: string;
  call: Call;
  ask: Ask;
  /** False in the past, where nothing can be decided. */
  open: boolean;
}

/** Beyond this many lines of one file, a button shows the rest. */
const FILE_LINES = 2000;

const Proposal = memo(({ call, ask }: { call: Call; ask: Extract<Ask, { reason: "approval" }> }) => {
  const { t } = useApp();
  const { verb, subject, details, files } = proposalOf(call, ask);
  return (
    <>
      <p className="proposal">
        <b>{verb}</b> <code>{subject}</code>
      </p>
      {details.length > 0 && <Pre>{details.join("\n")}</Pre>}
      {files.map((file) => (
        <Fragment key={file.path}>
          <p className="proposal file" data-tone={file.action === "delete" ? "failed" : undefined}>
            {t.fileActions[file.action]} <code>{file.path}</code>
          </p>
          <DiffLines lines={linesOfFile(file)} most={FILE_LINES} />
        </Fragment>
      ))}
      <p className="why">{t.translate(ask.why)}</p>
    </>
  );
});

export function AskCard({ scene, taskId, call, ask, open }: Props) {
  const { t, readOnly, attempt } = useApp();
  const steering = useSteering(scene);
  const [text, setText] = useText(`ask ${taskId} ${call.id}`);
  const [delay, setDelay] = useState<{ ask: Ask; note: string }>();
  /** Why a decision that is stored has had no effect yet. */
  const note = delay?.ask === ask ? delay.note : undefined;
  const decide = (decision: Decision) =>
    attempt(async () => {
      const { notResumed } = await steering.decide(taskId, call.id, decision);
      const said = decision.type === "answer" ? decision.text : decision.type === "deny" ? decision.reason : "";
      if (said?.trim() !== text.trim()) keepAsDraft(scene.recording.rootId, text);
      setText("");
      if (notResumed) setDelay({ ask, note: t.ask.recorded(t.translate(notResumed)) });
    });
  const deny = () => decide({ type: "deny", reason: text.trim() || undefined });
  const answer = (said: string) => said.trim() && decide({ type: "answer", text: said });
  const isQuestion = ask.reason === "question";
  const label = isQuestion ? t.ask.yourAnswer : t.ask.reason;
  return (
    <fieldset
      className="ask"
      disabled={!open || readOnly || note !== undefined}
      aria-label={`${t.doing[ask.reason]}: ${taskId}`}
    >
      <header>
        <Status status="blocked" label={t.doing[ask.reason]} />
        <a href={`#/tasks/${taskId}`}>{taskId}</a>
      </header>
      {isQuestion ? <Markdown text={ask.question} /> : <Proposal call={call} ask={ask} />}
      {isQuestion &&
        ask.suggestions.map((suggestion) => (
          <Button key={suggestion.text} ref={clickGuard} className="suggestion" onClick={() => answer(suggestion.text)}>
            {suggestion.text}
          </Button>
        ))}
      <footer>
        <input
          aria-label={label}
          placeholder={label}
          value={text}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={({ key, repeat, nativeEvent }) => {
            if (key === "Enter" && !repeat && !nativeEvent.isComposing && text.trim())
              void (isQuestion ? answer(text) : deny());
          }}
        />
        <Button ref={clickGuard} onClick={deny}>
          {isQuestion ? t.ask.skip : t.ask.deny}
        </Button>
        <Button
          ref={clickGuard}
          look="primary"
          disabled={isQuestion && !text.trim()}
          onClick={() => (isQuestion ? answer(text) : decide({ type: "approve" }))}
        >
          {isQuestion ? t.ask.answer : ask.host ? t.ask.always(ask.host) : t.ask.approve}
        </Button>
      </footer>
      {!isQuestion && (ask.isPlainEdit || ask.prefixes?.length) ? (
        <button
          ref={clickGuard}
          type="button"
          className="always"
          onClick={() => decide({ type: "approve", always: true })}
        >
          {ask.isPlainEdit ? t.ask.alwaysEdit : t.ask.always(spelledOut(ask.prefixes?.join(", ") ?? ""))}
        </button>
      ) : null}
      {note && <Banner>{note}</Banner>}
    </fieldset>
  );
}
