import type { Project } from "@troupe/project";
import { GivenMcpServer } from "./given-servers.ts";

const TIMEOUT_SECONDS = 60;

/** A server in the settings hides a given one of the same name, so that the rules written for it still hold. */
export function withServers(project: Project, given: readonly GivenMcpServer[] = []): Project {
  const servers = new Map(project.mcpServers.map((server) => [server.name, server]));
  const usual = { source: "global" as const, timeoutSeconds: TIMEOUT_SECONDS, alwaysAllow: [], disabledTools: [] };
  for (const server of given.map((one) => GivenMcpServer.parse(one))) {
    const placed = server.type === "stdio" ? { ...server, cwd: project.root } : server;
    if (!servers.has(server.name)) servers.set(server.name, { ...usual, ...placed });
  }
  return { ...project, mcpServers: [...servers.values()] };
}
