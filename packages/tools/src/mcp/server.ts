import type { Tool as SdkTool } from "@modelcontextprotocol/client";
import type { McpServer } from "@troupe/project";
import type { Outcome } from "@troupe/protocol";
import * as z from "zod";
import { reasonOf } from "../network/reason.ts";
import type { Surroundings } from "../surroundings.ts";
import type { RunContext } from "../tool.ts";
import { outcomeOf, PromptResult, ResourceResult, ToolResult } from "./content.ts";
import { argumentsInCopy, serverInCopy } from "./in-copy.ts";
import { Session, unlessAborted } from "./session.ts";

const MAX_PAGES = 50;

const Page = z.looseObject({ nextCursor: z.string().nullish() });

const RemoteTool = z.object({
  name: z.string().min(1),
  description: z.string().nullish(),
  inputSchema: z.unknown().optional(),
  execution: z.object({ taskSupport: z.string().nullish() }).nullish(),
});
export type RemoteTool = z.infer<typeof RemoteTool>;

const RemotePrompt = z.object({
  name: z.string().min(1),
  description: z.string().nullish(),
  arguments: z.array(z.object({ name: z.string(), required: z.boolean().nullish() })).nullish(),
});
export type RemotePrompt = z.infer<typeof RemotePrompt>;

const Resource = z
  .object({ uri: z.string(), uriTemplate: z.string(), name: z.string(), description: z.string() })
  .partial();

type ListMethod = "tools/list" | "prompts/list" | "resources/list" | "resources/templates/list";

/** What a server has, less what is disabled. */
export interface Offer {
  tools: RemoteTool[];
  prompts: RemotePrompt[];
  hasResources: boolean;
  instructions?: string;
}

export const byName = (a: { name: string }, b: { name: string }) => (a.name < b.name ? -1 : 1);

/** A configured server, and the requests that it takes. */
export class Server {
  readonly name: string;
  readonly config: McpServer;
  /** Nothing until it has been discovered. It is replaced, and never changed in place. */
  offer: Offer = { tools: [], prompts: [], hasResources: false };
  /** Why it is left out, if it is. */
  problem: string | undefined;
  readonly #surroundings: Surroundings;
  readonly #session: Session;
  #isStale = false;
  #refreshed = Promise.resolve();

  constructor(config: McpServer, surroundings: Surroundings) {
    this.name = config.name;
    this.config = config;
    this.#surroundings = surroundings;
    this.#session = new Session(config, surroundings, () => {
      this.#isStale = true;
    });
  }

  /** Starts it and reads its offer. One that is down is left out, with a warning. */
  async discover(signal?: AbortSignal): Promise<void> {
    try {
      this.offer = await this.#readOffer(signal);
    } catch (error) {
      this.problem = reasonOf(error);
      if (!signal?.aborted) this.#warn(`is left out: ${this.problem}`);
      await this.close();
    }
  }

  /** Reads its offer again if it has announced a change. If that fails, the last one stands. */
  refresh(signal: AbortSignal): Promise<void> {
    if (this.#isStale && !this.problem) {
      this.#isStale = false;
      // Other tasks wait for this too, so one task's signal must not end it.
      this.#refreshed = this.#refreshed.then(async () => {
        this.offer = await this.#readOffer().catch(() => this.offer);
      });
    }
    return unlessAborted(this.#refreshed, signal).catch(() => {});
  }

  async callTool({ name, inputSchema }: RemoteTool, args: Record<string, unknown>, context: RunContext) {
    const [session, params] = await this.#route({ name, arguments: args }, context);
    const result = await session.send(
      (client, options) =>
        // The newer protocol repeats some arguments in headers, which only the SDK's stricter method does.
        client.getProtocolEra() === "modern"
          ? client.callTool(params, { ...options, toolDefinition: { name, inputSchema } as SdkTool })
          : client.request({ method: "tools/call", params }, Page, options),
      { signal: context.signal, hasEffect: true, onProgress: (text) => context.output(`${text}\n`) },
    );
    return outcomeOf(ToolResult.parse(result));
  }

  async getPrompt(name: string, args: Record<string, string>, signal: AbortSignal): Promise<Outcome> {
    const request = { method: "prompts/get", params: { name, arguments: args } };
    const { messages } = await this.#session.send((client, options) => client.request(request, PromptResult, options), {
      signal,
    });
    return outcomeOf({ content: messages.map(({ content }) => content) });
  }

  async readResource(uri: string, context: RunContext): Promise<Outcome> {
    const [session, params] = await this.#route({ uri }, context);
    const { contents } = await session.send(
      (client, options) => client.request({ method: "resources/read", params }, ResourceResult, options),
      context,
    );
    return outcomeOf({ content: contents });
  }

  async listResources(context: RunContext): Promise<Outcome> {
    const [session] = await this.#route({}, context);
    const list = (method: ListMethod, key: string) => this.#list(session, method, key, Resource, context.signal);
    const fixed = await list("resources/list", "resources");
    // Many servers with resources do not implement templates.
    const templates = await list("resources/templates/list", "resourceTemplates").catch(() => []);
    const lines = [...fixed, ...templates].map(
      (one) => `${one.uri ?? one.uriTemplate}: ${one.description ?? one.name}`,
    );
    return { status: "ok", text: lines.join("\n") || "It lists no resources." };
  }

  close(): Promise<void> {
    return this.#session.close();
  }

  async #readOffer(signal?: AbortSignal): Promise<Offer> {
    const session = this.#session;
    const client = await session.connect(signal);
    const has = client.getServerCapabilities() ?? {};
    const [tools, prompts] = await Promise.all([
      has.tools ? this.#list(session, "tools/list", "tools", RemoteTool, signal) : [],
      // A server's tools are of use even if it cannot list its prompts.
      has.prompts ? this.#list(session, "prompts/list", "prompts", RemotePrompt, signal).catch(() => []) : [],
    ]);
    const usable = tools.filter(
      ({ name, execution }) => !this.config.disabledTools.includes(name) && execution?.taskSupport !== "required",
    );
    return {
      tools: [...new Map(usable.map((tool) => [tool.name, tool])).values()].sort(byName),
      prompts,
      hasResources: Boolean(has.resources),
      instructions: client.getInstructions()?.trim(),
    };
  }

  /** Where a task's request goes, and with what. Each copy has its own instance of a local server. */
  async #route<Params>(params: Params, { call, root, resources }: RunContext): Promise<[Session, Params]> {
    const { config } = this;
    const { originals } = call.folder;
    if (config.type !== "stdio" || originals.length === 0) return [this.#session, params];
    const workspace = this.#surroundings.project.root;
    const create = async () => new Session(await serverInCopy(config, workspace, root), this.#surroundings);
    return [await resources.get(call, this, create), argumentsInCopy(params, root, originals)];
  }

  #warn(message: string): void {
    this.#surroundings.warn(`MCP server ${this.name} ${message}`);
  }

  /** One malformed entry costs only itself. */
  async #list<Entry>(
    session: Session,
    method: ListMethod,
    key: string,
    schema: z.ZodType<Entry>,
    signal?: AbortSignal,
  ) {
    const entries: Entry[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages === 0 || (cursor && pages < MAX_PAGES); pages++) {
      const request = { method, params: { cursor } };
      const page = await session.send((client, options) => client.request(request, Page, options), { signal });
      for (const { data, error } of [page[key] ?? []].flat().map((entry) => schema.safeParse(entry))) {
        if (error) this.#warn(`has a malformed entry among its ${key}, which is left out.`);
        else entries.push(data);
      }
      cursor = page.nextCursor ?? undefined;
    }
    return entries;
  }
}
