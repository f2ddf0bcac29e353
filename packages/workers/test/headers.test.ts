import { loadProject } from "@troupe/project";
import { cleanEnv, scratchDir } from "@troupe/testkit";
import { expect, it } from "vitest";
import { describeProject, projectIn } from "../src/batch/project-spec.ts";

const headersWith = (key: string) => ({ "https://gateway.example": { "X-Key": key } });

function envWith(key: string) {
  const home = scratchDir({ "config.json": JSON.stringify({ headers: headersWith(key) }) });
  return { ...cleanEnv(home), TROUPE_HOME: home };
}

it("keeps the caller's headers out of Redis, and gives a row those of its worker", async () => {
  const [workspace, env] = [scratchDir(), envWith("CALLER-KEY")];
  const spec = describeProject(await loadProject({ workspace, env }), "snapshot", env);
  expect(JSON.stringify(spec)).not.toContain("CALLER-KEY");
  expect((await projectIn(workspace, spec, envWith("WORKER-KEY"))).settings.headers).toEqual(headersWith("WORKER-KEY"));
});
