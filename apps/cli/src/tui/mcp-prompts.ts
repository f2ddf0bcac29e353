import { isDeepStrictEqual } from "node:util";
import { knownPrompts, listPrompts, locations, type McpPrompt } from "@troupe/project";
import type { Controller } from "./controller.ts";

/** Gives the MCP servers' prompts as far as they are known, and calls `changed` if it then learns of others. */
export function promptLister(ui: Controller, changed: () => void): () => readonly McpPrompt[] {
  let prompts = ui.project.mcpPrompts;
  let started: Promise<void> | undefined;

  async function update(): Promise<void> {
    // A task starts the servers itself.
    if (!ui.session.recording) started ??= startUnknown(ui).catch(() => {});
    await started;
    const found = await listPrompts(ui.project.mcpServers, ui.shellEnv);
    if (isDeepStrictEqual(found, prompts)) return;
    prompts = found;
    changed();
  }

  return () => {
    void update();
    return prompts;
  };
}

/** Only a server that has run has told its prompts. Whatever is wrong with one is reported when a task needs it. */
async function startUnknown({ project, shellEnv: env, closed }: Controller): Promise<void> {
  const known = await Promise.all(project.mcpServers.map((server) => knownPrompts(server, env)));
  const mcpServers = project.mcpServers.filter((_, index) => !known[index]);
  if (mcpServers.length === 0) return;
  const { connectServers } = await import("@troupe/tools/mcp");
  const quit = new AbortController();
  void closed.then(() => quit.abort());
  const surroundings = { project: { ...project, mcpServers }, env, home: locations(env).home, signal: quit.signal };
  const servers = await connectServers({ ...surroundings, warn() {} });
  await servers.close();
}
