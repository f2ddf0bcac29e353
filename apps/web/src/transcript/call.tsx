import { type Call, firstChars, type Outcome, type Todo } from "@troupe/protocol";
import {
  type CallEntry,
  isCommand,
  isProse,
  isShownElsewhere,
  plainLine,
  shownResult,
  subjectOf,
  verbOf,
} from "@troupe/view";
import type { ReactNode } from "react";
import { Images } from "../compose/images.tsx";
import { useApp } from "../context.ts";
import { Diff, DiffSize, sizeOf } from "../parts/diff.tsx";
import { Fold } from "../parts/fold.tsx";
import { Icon, type IconName } from "../parts/icon.tsx";
import { Pre } from "../parts/scrolling.tsx";

const DIFF_LINES = 14;

const LOOKS: Record<Outcome["status"], [IconName, tone: string]> = {
  ok: ["check", "done"],
  error: ["close", "failed"],
  invalid: ["close", "failed"],
  denied: ["minus", "person"],
  declined: ["minus", "person"],
  interrupted: ["stop", "queue"],
};

const TODO_ICONS = { pending: "pending", in_progress: "waiting", completed: "completed" } as const;

export const Todos = ({ todos }: { todos: readonly Todo[] }) => (
  <ul className="todos">
    {todos.map(({ text, status }, index) => (
      <li key={index} data-status={status}>
        <Icon name={TODO_ICONS[status]} />
        {text}
      </li>
    ))}
  </ul>
);

export function CallLine(props: {
  call: Pick<Call, "name" | "args">;
  icon: IconName;
  tone: string;
  label?: string;
  children?: ReactNode;
}) {
  const { call, icon, tone, label, children } = props;
  return (
    <>
      <span data-tone={tone}>
        <Icon name={icon} />
      </span>
      <b>{verbOf(call.name)}</b>
      <span className={isProse(call) ? "subject" : "subject code"}>
        {(isProse(call) ? plainLine : firstChars)(label ?? subjectOf(call), 300)}
      </span>
      {children && <span className="remark">{children}</span>}
    </>
  );
}

/** As a terminal would leave it: without colour codes, and with only the last state of a progress bar. */
const settled = (output: string): string =>
  output
    .replace(/\p{Cc}\[[\d;?]*[A-Za-z]/gu, "")
    .replace(/^[^\n]*\r(?=[^\n])/gm, "")
    .trimEnd();

function Result({ entry: { call, outcome, output } }: { entry: CallEntry }) {
  const { t } = useApp();
  if (outcome?.todos) return <Todos todos={outcome.todos} />;
  if (outcome?.diff) return <Diff diff={outcome.diff} most={DIFF_LINES} />;
  const text = outcome ? shownResult(call, outcome) : output;
  if (outcome?.status === "denied" && !isCommand(call)) return <Pre>{t.translate(text ?? "")}</Pre>;
  if (isCommand(call)) return <Pre className="tail">{`$ ${subjectOf(call)}\n${settled(text ?? "")}`.trimEnd()}</Pre>;
  return (
    <>
      <Pre>{text ?? JSON.stringify(call.args, null, 2)}</Pre>
      <Images images={outcome?.images} />
    </>
  );
}

export function CallView({ entry, running }: { entry: CallEntry; running: boolean }) {
  const { t } = useApp();
  const { call, outcome, output, childId } = entry;
  if (isShownElsewhere(entry)) return null;
  const [icon, tone] = outcome ? LOOKS[outcome.status] : ([running ? "running" : "pending", "model"] as const);
  if (childId) {
    return (
      <div className="fold call">
        <a href={`#/tasks/${childId}`}>
          <CallLine {...{ call, icon, tone }} label={entry.label}>
            {childId}
          </CallLine>
          <Icon name="right" />
        </a>
      </div>
    );
  }
  const failed = outcome && outcome.status !== "ok";
  // What is wrong with a call's form is written for the model, which tries again.
  const isMalformed = outcome?.status === "invalid" || outcome?.misfit;
  const problem = failed && (isMalformed ? t.chat.malformed : t.outcome[outcome.status]);
  const remark = outcome?.diff ? <DiffSize {...sizeOf(outcome.diff)} /> : problem;
  const isAnswer = outcome && call.name === "ask_followup_question";
  const worthSeeing =
    !isMalformed && Boolean(outcome?.diff || output || failed || isAnswer || (outcome && isCommand(call)));
  return (
    <Fold className="call" summary={<CallLine {...{ call, icon, tone }}>{remark}</CallLine>} open={worthSeeing}>
      <Result entry={entry} />
    </Fold>
  );
}
