import type { ApprovalGroup, Image } from "@troupe/protocol";
import { useState } from "react";
import { FleetNotice } from "../batches/fleet-notice.tsx";
import { Allow, type ModelChosen, ModelPicker } from "../compose/choices.tsx";
import { Composer } from "../compose/composer.tsx";
import { useApp } from "../context.ts";
import { navigate } from "../hooks.ts";
import { ProjectProblem } from "../parts/project-problem.tsx";
import { Banner } from "../parts/states.tsx";
import { TopBar } from "../parts/top-bar.tsx";
import { History } from "./history.tsx";
import { SetUp } from "./set-up.tsx";

function NewTask() {
  const { t, api, project } = useApp();
  const [allow, setAllow] = useState<ApprovalGroup[]>();
  const [mode, setMode] = useState<string>();
  const [model, setModel] = useState<ModelChosen>({});
  const [review, setReview] = useState<boolean>();
  const reviews = review ?? project?.defaults.review ?? false;
  async function start(prompt: string, images: Image[]) {
    const { id } = await api.send<{ id: string }>("tasks", { prompt, images, mode, allow, review, ...model });
    navigate(`tasks/${id}`);
  }
  return (
    <section className="new-task">
      <h1>{t.home.title}</h1>
      <p className="path">{project?.workspace}</p>
      <Composer label={t.home.prompt} action={t.home.start} autoFocus onSubmit={start}>
        <select
          aria-label={t.mode}
          value={mode ?? project?.defaults.mode}
          onChange={({ target }) => setMode(target.value)}
        >
          {project?.modes.map(({ slug, name, description }) => (
            <option key={slug} value={slug} title={description}>
              {name}
            </option>
          ))}
        </select>
        <ModelPicker value={model} usual={project?.defaults} onChange={setModel} />
        <Allow value={allow ?? project?.defaults.allow ?? []} onChange={setAllow} />
        <span className="toggles">
          <button
            type="button"
            title={t.reviewing.startHint}
            aria-pressed={reviews}
            onClick={() => setReview(!reviews)}
          >
            {t.reviewing.start}
          </button>
        </span>
      </Composer>
      <ProjectProblem />
      <FleetNotice />
      {project?.warnings.map((warning) => (
        <Banner key={warning}>{t.translate(warning)}</Banner>
      ))}
    </section>
  );
}

export function Home() {
  const { project } = useApp();
  return (
    <>
      <TopBar section="tasks" />
      <main className="page">
        <NewTask />
        {project && !project.defaults.provider && <SetUp providers={project.providers} />}
        <History />
      </main>
    </>
  );
}
