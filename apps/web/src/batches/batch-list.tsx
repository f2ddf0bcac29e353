import type { BatchSummary } from "@troupe/server";
import { useApp } from "../context.ts";
import { useResource } from "../hooks.ts";
import { Delete } from "../parts/delete.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Ago, costOf, Status } from "../parts/status.tsx";
import { TopBar } from "../parts/top-bar.tsx";
import { FleetNotice } from "./fleet-notice.tsx";
import { Progress, REFRESH_MS } from "./progress.tsx";

function BatchRow({ batch, onDeleted }: { batch: BatchSummary; onDeleted(): void }) {
  const { t } = useApp();
  const { id, source, status, counts, usage, createdAt } = batch;
  return (
    <div className="deletable">
      <a className="list-row" href={`#/batches/${id}`}>
        <span className="what">
          <strong className="id">{id}</strong>
          <small>{source}</small>
        </span>
        <span className="bar wide">
          <Progress counts={counts} />
        </span>
        <span className="number">
          {counts.succeeded + counts.failed} / {counts.total}
        </span>
        {counts.blocked > 0 ? (
          <Status status="blocked" label={t.task.needsYou(counts.blocked)} />
        ) : (
          <Status status={status} />
        )}
        <span className="number wide">{costOf(usage)}</span>
        <span className="number wide">
          <Ago at={createdAt} />
        </span>
      </a>
      <Delete kind="batches" id={id} disabled={status === "running"} onDeleted={onDeleted} />
    </div>
  );
}

export function BatchList() {
  const { t, api } = useApp();
  const batches = useResource<BatchSummary[]>(api, "batches", REFRESH_MS);
  return (
    <>
      <TopBar section="batches" />
      <main className="page">
        <h1>{t.nav.batches}</h1>
        <FleetNotice />
        <Loaded from={batches}>
          {(all) => (
            <div className="card">
              {all.map((batch) => (
                <BatchRow key={batch.id} batch={batch} onDeleted={batches.reload} />
              ))}
              {all.length === 0 && (
                <Empty title={t.batch.none}>
                  <p>{t.batch.noneHint}</p>
                  <code>troupe batch tasks.csv --yes</code>
                </Empty>
              )}
            </div>
          )}
        </Loaded>
      </main>
    </>
  );
}
