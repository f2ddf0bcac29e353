import type { JournalEvent } from "@troupe/protocol";
import type { BatchView, Row } from "@troupe/server";
import { Recording } from "@troupe/view";
import { useEffect, useMemo } from "react";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { useResource } from "../hooks.ts";
import { Loaded } from "../parts/states.tsx";
import { sceneOf } from "../task/scene.ts";
import { Inbox } from "../transcript/inbox.tsx";
import { deliveryOf } from "./retry.tsx";

function Waits({ row, events }: { row: Row; events: JournalEvent[] }) {
  const recording = useMemo(() => new Recording(row.taskId, events), [row.taskId, events]);
  const scene = sceneOf(recording, row.taskId, { held: row.status === "running" });
  return <Inbox scene={scene} waiting={scene.root.waiting} />;
}

/** The inbox of a row's task. It does not follow the journal, since a browser allows few open connections. */
export function RowInbox({ batch, row }: { batch: BatchView; row: Row }) {
  const { t, api } = useApp();
  const history = useResource<JournalEvent[]>(api, path`tasks/${row.taskId}/history`);
  const calls = row.waiting.map(({ taskId, callId }) => `${taskId} ${callId}`).join();
  useEffect(history.reload, [calls]);
  return (
    <>
      <Loaded from={history}>{(events) => <Waits row={row} events={events} />}</Loaded>
      <small>{[t.batch.goesOn, ...deliveryOf(batch, t)].join(" ")}</small>
    </>
  );
}
