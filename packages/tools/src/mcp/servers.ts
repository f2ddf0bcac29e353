import { rememberPrompts } from "@troupe/project";
import type { Outcome } from "@troupe/protocol";
import type { McpServers, ServerStatus, Surroundings } from "../surroundings.ts";
import type { Tool } from "../tool.ts";
import { findTools, overviewOf } from "./find-tools.ts";
import { commandsOf, expandPrompt } from "./prompts.ts";
import { byName, type Offer, Server } from "./server.ts";
import { accessResource, directTool, listTools, useTool } from "./tools.ts";

/** More tools than this cost too much of each request, and models choose badly among them. */
const MAX_OFFERED = 30;

/** Connects to all of the project's servers. They are sorted, so that every run offers their tools in one order. */
export async function connectServers(surroundings: Surroundings): Promise<McpServers> {
  const servers = surroundings.project.mcpServers.toSorted(byName).map((config) => new Server(config, surroundings));
  await Promise.all(servers.map((server) => server.discover(surroundings.signal)));
  const connected = new Connected(servers, surroundings);
  await connected.update();
  return connected;
}

class Connected implements McpServers {
  tools: readonly Tool[] = [];
  readonly #servers: readonly Server[];
  readonly #surroundings: Surroundings;
  #offers: Offer[] = [];
  /** Set once tools are loaded on demand. It then stays as it is, so that no later change alters a request's start. */
  #overview: string | undefined;

  constructor(servers: readonly Server[], surroundings: Surroundings) {
    this.#servers = servers;
    this.#surroundings = surroundings;
  }

  get statuses(): ServerStatus[] {
    return this.#servers.map((server) => ({
      name: server.name,
      problem: server.problem,
      instructions: server.offer.instructions,
      tools: server.offer.tools.map(({ name }) => name),
      prompts: commandsOf(server),
    }));
  }

  async refresh(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.refresh(signal)));
    await this.update();
  }

  prompt(name: string, words: string, signal: AbortSignal): Promise<Outcome> {
    return expandPrompt(this.#servers, name, words, signal);
  }

  async close(): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.close()));
  }

  async update(): Promise<void> {
    const servers = this.#servers;
    const changed = servers.filter(({ offer }) => !this.#offers.includes(offer));
    if (changed.length === 0) return;
    this.#offers = servers.map(({ offer }) => offer);

    const { project, env } = this.#surroundings;
    const listed = listTools(servers).filter(({ name }) => !project.settings.disabledTools?.includes(name));
    if (listed.length > MAX_OFFERED) this.#overview ??= overviewOf(listed);
    const overview = this.#overview;
    this.tools = [
      ...listed.map((one) => directTool(one, overview === undefined)),
      accessResource(servers.filter(({ offer }) => offer.hasResources)),
      ...(overview === undefined ? [] : [findTools(listed, overview)]),
      useTool(servers, listed, overview !== undefined),
    ];
    const running = changed.filter(({ problem }) => !problem);
    await Promise.all(running.map((server) => rememberPrompts(server.config, commandsOf(server), env)));
  }
}
