import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { hashOf } from "@troupe/workspace";
import * as z from "zod";
import { type Env, locations } from "./locations.ts";
import type { McpServer } from "./mcp-servers.ts";
import { save } from "./user-file.ts";

const McpPrompt = z.object({
  name: z.string(),
  description: z.string().optional(),
  argumentHint: z.string().optional(),
});
/** A server's prompt, under the name of its slash command. */
export type McpPrompt = z.infer<typeof McpPrompt>;

function fileOf(server: McpServer, env: Env): string {
  const identity = [server.name, ...(server.type === "stdio" ? [server.command, ...server.args] : [server.url])];
  return join(locations(env).home, "mcp-prompts", `${hashOf(JSON.stringify(identity))}.json`);
}

/** The prompts that the server had when it last ran, so that a list of commands need not start it. */
export const knownPrompts = (server: McpServer, env: Env): Promise<McpPrompt[] | undefined> =>
  readFile(fileOf(server, env), "utf8")
    .then((text) => McpPrompt.array().parse(JSON.parse(text)))
    .catch(() => undefined);

/** Only suggestions depend on this, so a failure to write is no reason to stop. */
export async function rememberPrompts(server: McpServer, prompts: readonly McpPrompt[], env: Env): Promise<void> {
  const text = JSON.stringify(prompts);
  if (text !== JSON.stringify(await knownPrompts(server, env))) await save(fileOf(server, env), text).catch(() => {});
}

export const listPrompts = async (servers: readonly McpServer[], env: Env): Promise<McpPrompt[]> =>
  (await Promise.all(servers.map((server) => knownPrompts(server, env)))).flatMap((prompts) => prompts ?? []);
