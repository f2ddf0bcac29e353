import { resolveConfig } from "@troupe/engine";
import { loadProject } from "@troupe/project";
import { cleanEnv, scratchDir } from "@troupe/testkit";
import { expect, it } from "vitest";
import { describeProject, projectIn } from "../src/batch/project-spec.ts";

function user(settings: object, deny: string[] = []) {
  const claude = JSON.stringify({ permissions: { deny } });
  const home = scratchDir({ "troupe/config.json": JSON.stringify(settings), ".claude/settings.json": claude });
  return { ...cleanEnv(home), TROUPE_HOME: `${home}/troupe` };
}

it("gives a row the caller's rules for hosts, which cannot widen a worker's own sandbox", async () => {
  const workspace = scratchDir();
  const env = user({ allowHosts: ["setting.test"] }, ["WebFetch(domain:denied.test)"]);
  const spec = describeProject(await loadProject({ workspace, env }), "snapshot", env);
  async function hostsOn(worker: object) {
    const project = await projectIn(workspace, spec, user(worker));
    const { policy } = resolveConfig({ sandbox: true, allowHosts: ["flag.test"] }, project, {});
    return [policy.allowHosts, project.deniedHosts];
  }
  expect(await hostsOn({})).toEqual([["setting.test", "flag.test"], ["denied.test"]]);
  expect(await hostsOn({ sandbox: true, allowHosts: ["own.test"] })).toEqual([["own.test"], ["denied.test"]]);
});
