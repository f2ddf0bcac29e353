import type { BatchView } from "@troupe/server";
import { duration } from "@troupe/view";
import { useState } from "react";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { changeQuery, navigate, useLatest, useQuery, useResource } from "../hooks.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { Delete } from "../parts/delete.tsx";
import { Search } from "../parts/search.tsx";
import { Banner, Empty, Loaded } from "../parts/states.tsx";
import { costOf, Figure, NONE, Status, tokensOf } from "../parts/status.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { TopBar } from "../parts/top-bar.tsx";
import { BatchChart } from "./batch-chart.tsx";
import { FleetNotice } from "./fleet-notice.tsx";
import { Models } from "./models.tsx";
import { Progress, REFRESH_MS } from "./progress.tsx";
import { Retry } from "./retry.tsx";
import { type Act, type Action, actionOn, RowView } from "./rows.tsx";

const FILTERS = ["total", "blocked", "running", "waiting", "succeeded", "failed"] as const;

function Overview({ batch }: { batch: BatchView }) {
  const { t } = useApp();
  const { counts, usage, meanMs, timeLeftMs, error, models } = batch;
  return (
    <>
      <dl className="figures large">
        <Figure name={t.batch.done} value={`${counts.succeeded + counts.failed} / ${counts.total}`} />
        <Figure name={t.batch.meanTime} value={meanMs === null ? NONE : duration(meanMs)} />
        <Figure name={t.batch.timeLeft} value={timeLeftMs === null ? NONE : duration(timeLeftMs)} />
        <Figure name={t.figures.tokens} value={tokensOf(usage)} />
        <Figure name={t.figures.cost} value={costOf(usage)} />
      </dl>
      <Progress counts={counts} />
      {error && <Banner failed>{error}</Banner>}
      {batch.status === "running" && <FleetNotice batchId={batch.id} />}
      {models.length > 1 && <Models models={models} />}
    </>
  );
}

export function BatchPage({ id }: { id: string }) {
  const { t, api, attempt } = useApp();
  const { show, search = "", row: linked, pages } = useQuery();
  const filter = FILTERS.find((name) => name === show) ?? "total";
  /** Where each page after the first starts, up to this one. */
  const offsets = pages?.split(",").filter((offset) => /^\d+$/.test(offset)) ?? [];
  const asked = new URLSearchParams({
    ...{ offset: offsets.at(-1) ?? "0", search },
    ...(filter !== "total" && { category: filter }),
    ...(linked && { id: linked }),
  });
  const page = useResource<BatchView>(api, `${path`batches/${id}`}?${asked}`, REFRESH_MS);
  // The figures stay in view while another page of rows loads.
  const batch = useLatest(page);
  const narrow = (changes: Record<string, string>) => changeQuery({ ...changes, pages: "", row: "" });
  /** What can be done with each row that is ticked, on whichever page. */
  const [chosen, setChosen] = useState<ReadonlyMap<string, Action>>(new Map());
  function choose(rowId: string, action: Action) {
    const next = new Map(chosen);
    if (!next.delete(rowId)) next.set(rowId, action);
    setChosen(next);
  }
  const act: Act = async (action, only) => {
    await api.send(path`batches/${id}/${action}`, { only });
    setChosen(new Map());
    page.reload();
  };
  const order = (...args: Parameters<Act>) => attempt(() => act(...args));

  /** For the ticked rows, or with none ticked, for all. */
  function bulkButton(action: "apply" | "undo", fitsAll: boolean) {
    const only = chosen.size > 0 ? [...chosen.keys()].filter((rowId) => chosen.get(rowId) === action) : undefined;
    const isPossible = batch?.status !== "running" && (only ? only.length > 0 : fitsAll);
    return (
      <Button ref={clickGuard} disabled={!isPossible} onClick={() => order(action, only)}>
        {only?.length === 0 ? t.batch.row[action] : t.batch[action](only?.length ?? 0)}
      </Button>
    );
  }

  const rows = (view: BatchView, { rows, next, counts, trials } = view) => (
    <>
      <div className="section-head">
        {bulkButton("apply", !trials && counts.succeeded > counts.applied + counts.unchanged)}
        {bulkButton("undo", counts.applied > 0)}
        {linked && <Button onClick={() => narrow({})}>{t.batch.allRows}</Button>}
      </div>
      <div className="card">
        {rows.map((row) => {
          const action = actionOn(row, view);
          return (
            <div key={row.id} className="choosable">
              <input
                type="checkbox"
                aria-label={t.batch.choose(row.id)}
                checked={chosen.has(row.id)}
                disabled={action !== "apply" && action !== "undo"}
                onChange={() => action && choose(row.id, action)}
              />
              <RowView batch={view} row={row} act={act} onChanged={page.reload} />
            </div>
          );
        })}
        {rows.length === 0 && <Empty title={t.batch.noRows} />}
      </div>
      <div className="section-head">
        {offsets.length > 0 && (
          <Button onClick={() => changeQuery({ pages: offsets.slice(0, -1).join() })}>{t.batch.previous}</Button>
        )}
        {next !== undefined && (
          <Button onClick={() => changeQuery({ pages: [...offsets, next].join() })}>{t.batch.next}</Button>
        )}
      </div>
    </>
  );
  return (
    <>
      <TopBar section="batches" title={id}>
        <h1>{id}</h1>
        {batch && <Status status={batch.status} />}
        <span className="spacer" />
        {batch && batch.counts.blocked > 0 && (
          <Button className="attention wide" icon="blocked" onClick={() => narrow({ show: "blocked", search: "" })}>
            {t.task.needsYou(batch.counts.blocked)}
          </Button>
        )}
        {batch?.status === "running" && (
          <Button ref={clickGuard} icon="stop" onClick={() => order("cancel")}>
            {t.batch.cancel}
          </Button>
        )}
        {batch && !["running", "completed"].includes(batch.status) && <Retry batch={batch} onStarted={page.reload} />}
        {batch && (
          <a className="button" href={batch.report} target="_blank" rel="noreferrer">
            {t.batch.report}
          </a>
        )}
        {batch && (
          <Delete kind="batches" id={id} disabled={batch.status === "running"} onDeleted={() => navigate("batches")} />
        )}
      </TopBar>
      <main className="batch">
        <div className="page">
          {batch && <Overview batch={batch} />}
          {batch && (
            <div className="section-head row-filters">
              <Tabs
                label={t.batch.rows}
                tabs={FILTERS.map((name) => ({ id: name, name: t.batch.filters[name], count: batch.counts[name] }))}
                selected={filter}
                onSelect={(name) => narrow({ show: name === "total" ? "" : name })}
              />
              <Search label={t.batch.search} value={search} onSearch={(words) => narrow({ search: words })} />
            </div>
          )}
          <Loaded from={page}>{rows}</Loaded>
        </div>
        {batch && <BatchChart moves={batch.moves} running={batch.status === "running"} />}
      </main>
    </>
  );
}
