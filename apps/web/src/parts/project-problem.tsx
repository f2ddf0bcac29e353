import { useApp } from "../context.ts";
import { Button } from "./button.tsx";
import { Banner, explain } from "./states.tsx";

/** Why no task would start as things are set: a file that cannot be read, or settings that cannot work. */
export function ProjectProblem() {
  const { t, project, projectError, reloadProject } = useApp();
  const problem = projectError ?? (project?.defaults.provider && project.problem);
  if (!problem) return null;
  return (
    <Banner failed>
      {t.errors.cannotStart(explain(problem, t))}
      <Button onClick={reloadProject}>{t.errors.retry}</Button>
    </Banner>
  );
}
