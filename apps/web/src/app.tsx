import { rootIdOf } from "@troupe/protocol";
import type { ProjectView, Replay } from "@troupe/server";
import { useEffect, useMemo, useState } from "react";
import type { Api } from "./api.ts";
import { BatchList } from "./batches/batch-list.tsx";
import { BatchPage } from "./batches/batch-page.tsx";
import { Workers } from "./batches/workers.tsx";
import { AppContext, type AppState, wordsIn } from "./context.ts";
import { Home } from "./home/home.tsx";
import { useResource, useRoute } from "./hooks.ts";
import { Boundary, explain, type Notice, NoticeBar } from "./parts/states.tsx";
import { type Preferences, storePreferences } from "./preferences.ts";
import { Settings } from "./settings/settings.tsx";
import { TaskPage } from "./task/task-page.tsx";

function Page({ replay }: { replay?: Replay }) {
  const [section, id] = useRoute();
  const taskId = (section === "tasks" && id) || replay?.taskId;
  if (taskId) return <TaskPage key={rootIdOf(taskId)} taskId={taskId} replay={replay} />;
  if (section === "batches") return id ? <BatchPage key={id} id={id} /> : <BatchList />;
  if (section === "workers") return <Workers />;
  return section === "settings" ? <Settings /> : <Home />;
}

export function App({ api, replay, ...initial }: { api: Api; replay?: Replay; preferences: Preferences }) {
  const [preferences, setPreferences] = useState(initial.preferences);
  const [notice, setNotice] = useState<Notice>();
  const {
    data: project,
    error: projectError,
    reload: reloadProject,
  } = useResource<ProjectView>(api, replay ? undefined : "project");

  useEffect(() => {
    document.documentElement.dataset.theme = preferences.theme;
    document.documentElement.lang = preferences.language;
  }, [preferences]);

  // The settings' files may have been edited in another window.
  useEffect(() => {
    window.addEventListener("focus", reloadProject);
    return () => window.removeEventListener("focus", reloadProject);
  }, [reloadProject]);

  const state = useMemo((): AppState => {
    const t = wordsIn(preferences.language);
    return {
      ...{ api, t, project, projectError, reloadProject, preferences },
      readOnly: replay !== undefined,
      prefer(changes) {
        storePreferences(changes);
        setPreferences({ ...preferences, ...changes });
      },
      async attempt(work, confirmation) {
        try {
          await work();
          setNotice(confirmation ? { text: confirmation, failed: false } : undefined);
          return true;
        } catch (error) {
          setNotice({ text: explain(error, t), failed: true });
          return false;
        }
      },
    };
  }, [api, replay, project, projectError, reloadProject, preferences]);

  return (
    <AppContext value={state}>
      <Boundary>
        <Page replay={replay} />
      </Boundary>
      <NoticeBar notice={notice} onClose={setNotice} />
    </AppContext>
  );
}
