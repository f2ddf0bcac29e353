import type { BatchSummary, Fleet } from "@troupe/server";
import { duration } from "@troupe/view";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { useResource } from "../hooks.ts";
import { Empty, Loaded } from "../parts/states.tsx";
import { Ago, Figure, Status } from "../parts/status.tsx";
import { TopBar } from "../parts/top-bar.tsx";
import { REFRESH_MS } from "./progress.tsx";

const sum = (numbers: readonly number[]) => numbers.reduce((total, n) => total + n, 0);

type Seen = Fleet["workers"][number] & { seenAt?: number };

function linkOf({ row, taskId }: Seen["jobs"][number]): string | undefined {
  if (row) return path`#/batches/${row.batchId}?row=${row.rowId}`;
  return taskId && path`#/tasks/${taskId}`;
}

function stateOf({ seenAt, draining, jobs }: Seen) {
  if (seenAt !== undefined) return ["failed", "dead"] as const;
  if (draining) return ["paused", "draining"] as const;
  return jobs.length > 0 ? (["running", "busy"] as const) : (["pending", "idle"] as const);
}

function Worker({ worker }: { worker: Seen }) {
  const { t } = useApp();
  const { id, host, pid, startedAt, concurrency, jobs, seenAt } = worker;
  const [status, state] = stateOf(worker);
  return (
    <div className="worker" data-dead={seenAt !== undefined}>
      <div className="list-row">
        <span className="what">
          <strong className="id">{id}</strong>
          <small>
            {host} · pid {pid} · {seenAt === undefined ? t.workers.started : t.workers.lastSeen}{" "}
            <Ago at={seenAt ?? startedAt} />
          </small>
        </span>
        <Status status={status} label={t.workers[state]} />
        <span className="number">
          {jobs.length} / {concurrency}
        </span>
      </div>
      {jobs.map((job) => (
        <p key={`${job.label} ${job.startedAt}`}>
          <a className="code" href={linkOf(job)}>
            {job.label}
          </a>
          <time>{duration(Math.max((seenAt ?? Date.now()) - job.startedAt, 0))}</time>
        </p>
      ))}
    </div>
  );
}

function FleetView({ fleet: { address, workers, dead, queuedRows } }: { fleet: Fleet }) {
  const { t, api } = useApp();
  const { data: batches = [] } = useResource<BatchSummary[]>(api, "batches", REFRESH_MS);
  const waiting = sum(batches.filter(({ status }) => status === "running").map(({ counts }) => counts.waiting));
  const [busy, slots] = [sum(workers.map(({ jobs }) => jobs.length)), sum(workers.map((one) => one.concurrency))];
  return (
    <>
      <p className="path">{address}</p>
      <dl className="figures large">
        <Figure name={t.nav.workers} value={workers.length} />
        <Figure name={t.workers.slots} value={`${busy} / ${slots}`} />
        <Figure name={t.workers.depth} value={queuedRows} />
        <Figure name={t.workers.waiting} value={waiting} />
      </dl>
      <div className="card">
        {workers.map((worker) => (
          <Worker key={worker.id} worker={worker} />
        ))}
        {workers.length === 0 && (
          <Empty title={t.workers.none}>
            <code>troupe worker --redis {address}</code>
          </Empty>
        )}
      </div>
      {dead.length > 0 && (
        <section>
          <h2>{t.workers.died}</h2>
          <small>{t.workers.diedHint}</small>
          <div className="card">
            {dead.map((worker) => (
              <Worker key={worker.id} worker={worker} />
            ))}
          </div>
        </section>
      )}
    </>
  );
}

export function Workers() {
  const { t, api } = useApp();
  const fleet = useResource<Fleet | null>(api, "fleet", REFRESH_MS);
  const alone = (
    <div className="card">
      <Empty title={t.workers.noRedis}>
        <p>{t.workers.noRedisHint}</p>
        <code>troupe ui --redis redis://localhost:6379</code>
      </Empty>
    </div>
  );
  return (
    <>
      <TopBar section="workers" />
      <main className="page">
        <h1>{t.nav.workers}</h1>
        <Loaded from={fleet}>{(found) => (found ? <FleetView fleet={found} /> : alone)}</Loaded>
      </main>
    </>
  );
}
