import { firstChars } from "@troupe/protocol";
import type { BatchView, Row, RowView as ShownRow } from "@troupe/server";
import { duration } from "@troupe/view";
import { useState } from "react";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { changeQuery, useQuery, useResource } from "../hooks.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { DiffSize } from "../parts/diff.tsx";
import { Fold } from "../parts/fold.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Patch } from "../parts/patch.tsx";
import { Pre } from "../parts/scrolling.tsx";
import { Banner, Loaded } from "../parts/states.tsx";
import { costOf, Status } from "../parts/status.tsx";
import { Compare } from "../review/compare.tsx";
import { Retry } from "./retry.tsx";
import { RowInbox } from "./row-inbox.tsx";

export type Action = "apply" | "undo" | "retry" | "cancel";

/** Acts on these rows, or without any on the whole batch. */
export type Act = (action: Exclude<Action, "retry">, only?: string[]) => Promise<unknown>;

const hasSucceeded = ({ status, verified }: Row): boolean => status === "completed" && verified !== false;
const isApplicable = (row: Row): boolean => hasSucceeded(row) && row.changes !== null && row.merge !== "applied";
const patchRoute = (batchId: string, row: Row) =>
  row.changes ? path`batches/${batchId}/patch?row=${row.id}` : undefined;

/** While a batch runs, its rows can only be cancelled. */
export function actionOn(row: Row, batch: BatchView): Action | undefined {
  if (batch.status === "running") return row.status === "running" || row.status === "pending" ? "cancel" : undefined;
  if (row.merge === "applied") return "undo";
  if (isApplicable(row)) return "apply";
  return hasSucceeded(row) ? undefined : "retry";
}

function Verdict({ row: { status, verified, merge, waiting } }: { row: Row }) {
  const { t } = useApp();
  if (waiting.length > 0) return <Status status="blocked" label={t.batch.filters.blocked} />;
  if (status !== "completed") return <Status status={status} />;
  if (verified === false) return <Status status="failed" label={t.batch.failedVerify} />;
  if (merge === "conflict") return <Status status="blocked" label={t.batch.conflict} />;
  return (
    <Status status={status} label={merge === "applied" ? t.batch.applied : verified ? t.batch.verified : undefined} />
  );
}

/** A path wraps after its slashes. */
const breakable = (id: string) => id.split(/(?<=\/)/).flatMap((part, at) => [part, <wbr key={at} />]);

const Figures = ({ row }: { row: Row }) => (
  <>
    <Verdict row={row} />
    <span className="number wide">{row.changes && <DiffSize {...row.changes} />}</span>
    <span className="number wide">{row.durationMs > 0 && duration(row.durationMs)}</span>
    <span className="number wide">{row.usage.requests > 0 && costOf(row.usage)}</span>
  </>
);

interface Props {
  batch: BatchView;
  row: ShownRow;
  act: Act;
}

function Tries({ batch, row, act, onClose }: Props & { onClose(): void }) {
  const { t, api } = useApp();
  const route = path`batches/${batch.id}/tries?row=${row.id}`;
  const candidateOf = (one: Row) => ({
    id: one.id,
    facts: (
      <p className="section-head">
        <Figures row={one} />
      </p>
    ),
    result: one.error ?? one.result ?? "",
    patch: patchRoute(batch.id, one),
    pickable: actionOn(one, batch) === "apply",
  });
  return (
    <Loaded from={useResource<Row[]>(api, route)}>
      {(tries) => (
        <Compare
          candidates={tries.map(candidateOf)}
          effect={({ id }) => t.batch.applies(id)}
          onPick={({ id }) => act("apply", [id])}
          onClose={onClose}
        />
      )}
    </Loaded>
  );
}

export function RowView({ batch, row, act, onChanged }: Props & { onChanged(): void }) {
  const { t, attempt } = useApp();
  const [comparing, setComparing] = useState(false);
  const action = actionOn(row, batch);
  const patch = patchRoute(batch.id, row);
  const { open, row: linked } = useQuery();
  const [startsOpen] = useState(row.id === (open ?? linked));
  const waits = row.waiting.length > 0;
  const started = row.status !== "pending";
  const summary = (
    <>
      <span className="what">
        <strong className="id">{breakable(row.id)}</strong>
        <small>{firstChars(row.prompt, 200)}</small>
      </span>
      <Figures row={row} />
    </>
  );
  return (
    <Fold
      className="batch-row"
      summary={summary}
      open={startsOpen}
      onToggle={(isOpen) => changeQuery({ open: isOpen ? row.id : "" })}
    >
      <div className="sheet">
        <p className="message verbatim">{row.prompt}</p>
        {row.result && <Markdown text={row.result} />}
        {waits && <RowInbox batch={batch} row={row} />}
        {row.error && !waits && <Banner failed>{t.translate(row.error)}</Banner>}
        {row.check && (
          <p className="check-command" data-tone={row.verified === false ? "failed" : undefined}>
            {row.verified === false ? t.batch.failedCheck : t.batch.check} <code>{row.check}</code>
          </p>
        )}
        {row.verifyOutput && <Pre>{row.verifyOutput}</Pre>}
        {row.conflicts.length > 0 && <Banner>{t.batch.conflicts(row.conflicts.join(", "))}</Banner>}
        {patch && <Patch key={row.taskId} route={patch} />}
        <div className="section-head">
          {started && (
            <a className="button" href={`#/tasks/${row.taskId}`}>
              {t.batch.transcript}
            </a>
          )}
          {batch.trials && <Button onClick={() => setComparing(true)}>{t.batch.compare}</Button>}
          {action === "retry" && <Retry batch={batch} rowId={row.id} onStarted={onChanged} />}
          {action && action !== "retry" && (
            <Button key={action} ref={clickGuard} onClick={() => attempt(() => act(action, [row.id]))}>
              {t.batch.row[action]}
            </Button>
          )}
        </div>
        {comparing && <Tries {...{ batch, row, act }} onClose={() => setComparing(false)} />}
      </div>
    </Fold>
  );
}
