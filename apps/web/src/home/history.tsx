import type { Found } from "@troupe/server";
import { flatten, plainLine } from "@troupe/view";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { changeQuery, useLatest, useQuery, useResource } from "../hooks.ts";
import { Button } from "../parts/button.tsx";
import { Delete } from "../parts/delete.tsx";
import { Search } from "../parts/search.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Ago, costOf, Status, tokensOf } from "../parts/status.tsx";

const PAGE = 50;
const REFRESH_MS = 2000;

function HistoryRow({ task, onDeleted }: { task: Found; onDeleted(): void }) {
  const { t } = useApp();
  const subtasks = flatten(task).length - 1;
  const facts = [
    task.id,
    task.workspace.split("/").at(-1),
    task.mode,
    task.model,
    subtasks > 0 && t.subtasks(subtasks),
  ];
  const waits = task.waiting.length;
  return (
    <div className="deletable">
      <a className="list-row" href={`#/tasks/${task.id}`}>
        <span className="what">
          <strong>{task.title}</strong>
          {task.excerpt && <q>{plainLine(task.excerpt)}</q>}
          <small>{facts.filter(Boolean).join(" · ")}</small>
        </span>
        {waits > 0 ? <Status status="blocked" label={t.task.needsYou(waits)} /> : <Status status={task.status} />}
        <span className="number wide">{tokensOf(task.usage)}</span>
        <span className="number wide">{costOf(task.usage)}</span>
        <span className="number wide">
          <Ago at={task.updatedAt} />
        </span>
      </a>
      <Delete kind="tasks" id={task.id} name={task.title} disabled={task.status === "running"} onDeleted={onDeleted} />
    </div>
  );
}

export function History() {
  const { t, api } = useApp();
  const { search = "", shown } = useQuery();
  const most = Math.max(Number(shown) || 0, PAGE);
  const tasks = useResource<Found[]>(api, search ? path`tasks?search=${search}` : "tasks", REFRESH_MS);
  const latest = useLatest(tasks);
  if (!search && tasks.data?.length === 0) {
    const none = (
      <Empty title={t.home.none}>
        <p>{t.home.noneHint}</p>
        <code>troupe demo --ui</code>
      </Empty>
    );
    return <Loaded from={tasks}>{() => none}</Loaded>;
  }
  const list = (found: Found[]) => (
    <>
      <div className="card">
        {found.slice(0, most).map((task) => (
          <HistoryRow key={task.id} task={task} onDeleted={tasks.reload} />
        ))}
        {found.length === 0 && <Empty title={t.home.noMatch} />}
      </div>
      {found.length > most && (
        <Button onClick={() => changeQuery({ shown: `${most + PAGE}` })}>
          {t.showMore(Math.min(found.length - most, PAGE))}
        </Button>
      )}
    </>
  );
  return (
    <section>
      <div className="section-head">
        <h2>{t.home.history}</h2>
        <Search label={t.home.search} value={search} onSearch={(words) => changeQuery({ search: words, shown: "" })} />
      </div>
      <Loaded from={{ ...tasks, data: latest }}>{list}</Loaded>
    </section>
  );
}
