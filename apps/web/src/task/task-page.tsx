import { rootIdOf, summarise } from "@troupe/protocol";
import type { Replay } from "@troupe/server";
import { type CSSProperties, useEffect, useMemo, useState, useSyncExternalStore } from "react";
import { ActorChart } from "../chart/actor-chart.tsx";
import { useApp } from "../context.ts";
import { navigate, useNow, useVisible } from "../hooks.ts";
import { RunMap } from "../map/run-map.tsx";
import { Banner, Empty, explain, Failure, Loading } from "../parts/states.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { TopBar } from "../parts/top-bar.tsx";
import { Timeline } from "../timeline/timeline.tsx";
import { Chat } from "../transcript/chat.tsx";
import { Inbox } from "../transcript/inbox.tsx";
import { AllowContext, useAllow } from "./allow.ts";
import { Changes } from "./changes.tsx";
import { Feed } from "./feed.ts";
import { Header } from "./header.tsx";
import { type Panes, PanesContext } from "./panes.ts";
import { Request } from "./request.tsx";
import { type Actor, type Cursor, sceneOf } from "./scene.ts";
import { Splitter } from "./splitter.tsx";

const TICK_MS = 250;

/** The last two are panes of their own where there is room. */
const TABS = ["chat", "inbox", "request", "changes", "tree", "chart"] as const;
type Tab = (typeof TABS)[number];

export function TaskPage({ taskId, replay }: { taskId: string; replay?: Replay }) {
  const { t, api } = useApp();
  const [feed, setFeed] = useState(() => new Feed(rootIdOf(taskId), replay));
  useSyncExternalStore(feed.subscribe, feed.version);
  // A browser allows few connections to one server, so a tab out of view gives up its own.
  const visible = useVisible();
  useEffect(() => {
    if (replay || !visible) return;
    const left = new AbortController();
    void feed.follow(api, left.signal);
    return () => left.abort();
  }, [api, feed, replay, visible]);

  const { head, rootId } = feed.recording;
  const isLoaded = feed.held !== undefined && head.tasks.size > 0;
  if (isLoaded && head.tasks.has(taskId)) return <Inspector feed={feed} taskId={taskId} />;
  return (
    <>
      <TopBar section="tasks" />
      {!feed.connected && !feed.failure && <Banner>{t.errors.reconnecting}</Banner>}
      <main className="page">
        {isLoaded ? (
          <Empty title={t.errors.noSubtask(taskId)}>
            <a className="button" href={`#/tasks/${rootId}`}>
              {t.errors.openRoot(rootId)}
            </a>
          </Empty>
        ) : feed.failure ? (
          <Failure error={feed.failure} retry={() => setFeed(new Feed(rootId))} />
        ) : (
          <Loading />
        )}
      </main>
    </>
  );
}

function Inspector({ feed, taskId }: { feed: Feed; taskId: string }) {
  const { t, readOnly } = useApp();
  const { recording, held = false } = feed;
  const [cursor, setCursor] = useState<Cursor>();
  const [tab, setTab] = useState<Tab>("chat");
  // Without an actor, the map is in view.
  const [actor, setActor] = useState<Actor>();
  const [timelineHeight, setTimelineHeight] = useState<number>();
  const [talkWidth, setTalkWidth] = useState<number>();
  const allow = useAllow(recording, held);
  const live = held && !readOnly && feed.connected;
  const time = useNow(live ? TICK_MS : undefined);
  const now = live ? time : undefined;
  const scene = sceneOf(recording, taskId, { held, now }, cursor);
  const present = scene.atHead ? scene.root : summarise(recording.head, recording.rootId, { held });

  const panes = useMemo(
    (): Panes => ({
      show(id, shown) {
        navigate(`tasks/${id}`);
        setTab(shown);
        setCursor(undefined);
      },
      zoom(id, chosen) {
        navigate(`tasks/${id}`);
        setActor(chosen);
      },
      goTo: (seq) => setCursor({ seq, time: recording.lanes.clock[seq] ?? 0 }),
    }),
    [recording],
  );

  const tabs = TABS.filter((id) => !readOnly || id !== "changes").map((id) => ({
    id,
    name: t.task.tabs[id],
    count: id === "inbox" ? present.waiting.length : 0,
    className: id === "tree" || id === "chart" ? "narrow" : undefined,
  }));
  const style = {
    "--timeline-height": timelineHeight && `${timelineHeight}px`,
    "--talk-width": talkWidth && `${talkWidth}px`,
  } as CSSProperties;
  return (
    <AllowContext value={allow}>
      <Header scene={scene} present={present} onInbox={() => setTab("inbox")} />
      {!feed.connected && <Banner>{feed.failure ? explain(feed.failure, t) : t.errors.reconnecting}</Banner>}
      <PanesContext value={panes}>
        <main className="inspector" data-tab={tab} style={style}>
          <div className="pane-head talk-head">
            <Tabs<Tab> label={t.task.views} tabs={tabs} selected={tab} onSelect={setTab} />
            <span className="whose wide" title={scene.task.model.model}>
              <code>{scene.task.id}</code>
            </span>
          </div>
          <section className="talk" role="tabpanel" aria-label={t.task.tabs[tab]}>
            {tab === "inbox" && <Inbox scene={scene} waiting={present.waiting} />}
            {tab === "request" && <Request scene={scene} />}
            {tab === "changes" && <Changes key={scene.task.id} scene={scene} />}
            <Chat
              scene={scene}
              warnings={feed.warnings}
              hidden={tab === "inbox" || tab === "request" || tab === "changes"}
              onPresent={() => setCursor(undefined)}
            />
          </section>
          <Splitter orientation="vertical" label={t.task.resize} size={talkWidth} onResize={setTalkWidth} />
          {actor ? <ActorChart scene={scene} actor={actor} onActor={setActor} /> : <RunMap scene={scene} />}
          <Splitter
            orientation="horizontal"
            label={t.timeline.resize}
            size={timelineHeight}
            onResize={setTimelineHeight}
          />
          <Timeline {...{ scene, present, now, cursor, actor }} onCursor={setCursor} onActor={setActor} />
        </main>
      </PanesContext>
    </AllowContext>
  );
}
