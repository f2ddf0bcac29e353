import { firstChars } from "@troupe/protocol";
import type { Row } from "@troupe/server";
import { duration } from "@troupe/view";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { DiffSize } from "../parts/diff.tsx";
import { Fold } from "../parts/fold.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Patch } from "../parts/patch.tsx";
import { Banner } from "../parts/states.tsx";
import { costOf, Status } from "../parts/status.tsx";

function Verdict({ row: { status, verified, merge } }: { row: Row }) {
  const { t } = useApp();
  if (status !== "completed") return <Status status={status} />;
  if (verified === false) return <Status status="failed" label={t.batch.failedVerify} />;
  if (merge === "conflict") return <Status status="blocked" label={t.batch.conflict} />;
  return (
    <Status status={status} label={merge === "applied" ? t.batch.applied : verified ? t.batch.verified : undefined} />
  );
}

export function RowView({ batchId, row }: { batchId: string; row: Row }) {
  const { t } = useApp();
  const started = row.status !== "pending";
  const summary = (
    <>
      <span className="what">
        <strong>{row.id}</strong>
        <small>{firstChars(row.prompt, 200)}</small>
      </span>
      <Verdict row={row} />
      <span className="number wide">{row.changes && <DiffSize {...row.changes} />}</span>
      <span className="number wide">{row.durationMs > 0 && duration(row.durationMs)}</span>
      <span className="number wide">{row.usage.requests > 0 && costOf(row.usage)}</span>
    </>
  );
  return (
    <Fold className="batch-row" summary={summary}>
      <div className="sheet">
        <p className="message verbatim">{row.prompt}</p>
        {row.result && <Markdown text={row.result} />}
        {row.error && <Banner failed>{row.error}</Banner>}
        {row.verifyOutput && <pre>{row.verifyOutput}</pre>}
        {row.conflicts.length > 0 && <Banner>{t.batch.conflicts(row.conflicts.join(", "))}</Banner>}
        {row.changes && <Patch route={path`batches/${batchId}/patch?row=${row.id}`} />}
        {started && (
          <a className="button" href={`#/tasks/${row.taskId}`}>
            {t.batch.transcript}
          </a>
        )}
      </div>
    </Fold>
  );
}
