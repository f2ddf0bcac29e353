import type { Summary } from "@troupe/protocol";
import { flatten } from "@troupe/view";
import { useState } from "react";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { Icon } from "../parts/icon.tsx";
import { Empty } from "../parts/states.tsx";
import { Ago, costOf, Status, tokensOf } from "../parts/status.tsx";

const PAGE = 50;
const SEARCHED = ["id", "title", "result", "error", "mode", "model"] as const;

/** A tree matches if each word is somewhere in it, a subtask included. */
function matches(root: Summary, words: readonly string[]): boolean {
  if (words.length === 0) return true;
  const facts = flatten(root).flatMap((task) => SEARCHED.map((field) => task[field]));
  const text = [root.status, root.workspace, ...facts].join("\n").toLowerCase();
  return words.every((word) => text.includes(word));
}

function HistoryRow({ task }: { task: Summary }) {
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
    <a className="list-row" href={`#/tasks/${task.id}`}>
      <span className="what">
        <strong>{task.title}</strong>
        <small>{facts.filter(Boolean).join(" · ")}</small>
      </span>
      {waits > 0 ? <Status status="blocked" label={t.task.needsYou(waits)} /> : <Status status={task.status} />}
      <span className="number wide">{tokensOf(task.usage)}</span>
      <span className="number wide">{costOf(task.usage)}</span>
      <span className="number wide">
        <Ago at={task.updatedAt} />
      </span>
    </a>
  );
}

export function History({ tasks }: { tasks: Summary[] }) {
  const { t } = useApp();
  const [query, setQuery] = useState("");
  const [most, setMost] = useState(PAGE);
  if (tasks.length === 0) {
    return (
      <Empty title={t.home.none}>
        <p>{t.home.noneHint}</p>
        <code>troupe demo --ui</code>
      </Empty>
    );
  }
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const found = tasks.filter((task) => matches(task, words));
  return (
    <section>
      <div className="section-head">
        <h2>{t.home.history}</h2>
        <label className="search">
          <Icon name="search" />
          <input
            type="search"
            aria-label={t.home.search}
            placeholder={t.home.search}
            value={query}
            onChange={({ target }) => setQuery(target.value)}
          />
        </label>
      </div>
      <div className="card">
        {found.slice(0, most).map((task) => (
          <HistoryRow key={task.id} task={task} />
        ))}
        {found.length === 0 && <Empty title={t.home.noMatch} />}
      </div>
      {found.length > most && (
        <Button onClick={() => setMost(most + PAGE)}>{t.showMore(Math.min(found.length - most, PAGE))}</Button>
      )}
    </section>
  );
}
