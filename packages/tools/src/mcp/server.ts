import { type ClientRequest, ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import type { McpServer } from "@troupe/project";
import { messageOf, type Outcome } from "@troupe/protocol";
import * as z from "zod";
import type { Surroundings } from "../surroundings.ts";
import type { RunContext } from "../tool.ts";
import { Connection, hasCode, reasonOf } from "./connection.ts";
import { outcomeOf, ResourceResult, ToolResult } from "./content.ts";
import { argumentsInCopy, serverInCopy } from "./in-copy.ts";

const MAX_RESTARTS = 3;
const MAX_PAGES = 50;
const OUTCOME_UNKNOWN = "Whether the call had an effect is unknown, so check before you repeat it.";

const Page = z.looseObject({ nextCursor: z.string().nullish() });

const RemoteTool = z.object({
  name: z.string().min(1),
  description: z.string().nullish(),
  inputSchema: z.unknown().optional(),
  execution: z.object({ taskSupport: z.string().nullish() }).nullish(),
});
export type RemoteTool = z.infer<typeof RemoteTool>;

const Resource = z
  .object({ uri: z.string(), uriTemplate: z.string(), name: z.string(), description: z.string() })
  .partial();

type ListMethod = "tools/list" | "resources/list" | "resources/templates/list";

/** A configured server. If it dies, the next call starts it again; no request is ever sent twice. */
export class Server {
  readonly config: McpServer;
  readonly #surroundings: Surroundings;
  #current: { connection: Connection; opened: Promise<void> } | undefined;
  #startsLeft = 1 + MAX_RESTARTS;

  constructor(config: McpServer, surroundings: Surroundings) {
    this.config = config;
    this.#surroundings = surroundings;
  }

  /** What it has, less what is disabled; nothing, with a warning, if it is down. */
  async discover(signal?: AbortSignal): Promise<{ tools: RemoteTool[]; hasResources: boolean }> {
    try {
      const { tools, resources } =
        (await unlessAborted(this.#connection(), signal)).client.getServerCapabilities() ?? {};
      const listed = tools ? await this.#list("tools/list", "tools", RemoteTool, signal) : [];
      const usable = listed.filter(
        ({ name, execution }) => !this.config.disabledTools.includes(name) && execution?.taskSupport !== "required",
      );
      return {
        tools: [...new Map(usable.map((tool) => [tool.name, tool])).values()],
        hasResources: Boolean(resources),
      };
    } catch (error) {
      if (!signal?.aborted) this.#warn(`is left out: ${reasonOf(error)}`);
      await this.close();
      return { tools: [], hasResources: false };
    }
  }

  async callTool(name: string, args: Record<string, unknown>, context: RunContext): Promise<Outcome> {
    const [server, params] = await this.#route({ name, arguments: args }, context);
    return outcomeOf(await server.#request({ method: "tools/call", params }, ToolResult, context.signal));
  }

  async readResource(uri: string, context: RunContext): Promise<Outcome> {
    const [server, params] = await this.#route({ uri }, context);
    const { contents } = await server.#request({ method: "resources/read", params }, ResourceResult, context.signal);
    return outcomeOf({ content: contents });
  }

  async listResources(context: RunContext): Promise<Outcome> {
    const { signal } = context;
    const [server] = await this.#route({}, context);
    const fixed = await server.#list("resources/list", "resources", Resource, signal);
    // Many servers with resources do not implement templates.
    const templates = await server
      .#list("resources/templates/list", "resourceTemplates", Resource, signal)
      .catch(() => []);
    const lines = [...fixed, ...templates].map(
      (one) => `${one.uri ?? one.uriTemplate}: ${one.description ?? one.name}`,
    );
    return { status: "ok", text: lines.join("\n") || "It lists no resources." };
  }

  async close(): Promise<void> {
    this.#startsLeft = 0;
    await this.#current?.connection.close();
    this.#current = undefined;
  }

  /** Where a task's request goes, and with what. Each copy has its own instance of a local server. */
  async #route<Params>(params: Params, { call, root, resources }: RunContext): Promise<[Server, Params]> {
    const { config } = this;
    const { originals } = call.folder;
    if (config.type !== "stdio" || originals.length === 0) return [this, params];
    const workspace = this.#surroundings.project.root;
    const create = async () => new Server(await serverInCopy(config, workspace, root), this.#surroundings);
    return [await resources.get(call, this, create), argumentsInCopy(params, root, originals)];
  }

  #warn(message: string): void {
    this.#surroundings.warn(`MCP server ${this.config.name} ${message}`);
  }

  async #connection(): Promise<Connection> {
    this.#current ??= this.#start();
    const { connection, opened } = this.#current;
    await opened;
    return connection;
  }

  #start() {
    if (this.#startsLeft-- <= 0) throw new Error("it has stopped for good");
    const connection = new Connection(this.config, this.#surroundings.env);
    const forget = () => {
      this.#current = undefined;
    };
    const opened = connection.open((reason) => {
      forget();
      this.#warn(`stopped: ${reason}`);
    });
    opened.catch(forget);
    return { connection, opened };
  }

  /** One malformed entry costs only itself. */
  async #list<Entry>(method: ListMethod, key: string, schema: z.ZodType<Entry>, signal?: AbortSignal) {
    const entries: Entry[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages === 0 || (cursor && pages < MAX_PAGES); pages++) {
      const page = await this.#request({ method, params: { cursor } }, Page, signal);
      for (const { data, error } of [page[key] ?? []].flat().map((entry) => schema.safeParse(entry))) {
        if (error) this.#warn(`has a malformed entry among its ${key}, which is left out.`);
        else entries.push(data);
      }
      cursor = page.nextCursor ?? undefined;
    }
    return entries;
  }

  async #request<Result>(request: ClientRequest, schema: z.ZodType<Result>, signal?: AbortSignal): Promise<Result> {
    const { name, timeoutSeconds } = this.config;
    const { client } = await unlessAborted(this.#connection(), signal).catch((error) => {
      throw new Error(`The server ${name} is not running, so nothing was sent: ${messageOf(error)}`);
    });
    try {
      // A signal of its own, because the SDK never removes its listener.
      const options = { timeout: timeoutSeconds * 1000, signal: signal && AbortSignal.any([signal]) };
      return await client.request(request, schema, options);
    } catch (error) {
      signal?.throwIfAborted();
      const timedOut = hasCode(error, ErrorCode.RequestTimeout);
      const wasRefused = error instanceof McpError && !timedOut && client.transport !== undefined;
      const reason = timedOut ? `No answer came in ${timeoutSeconds} s` : reasonOf(error);
      throw new Error(wasRefused || request.method !== "tools/call" ? reason : `${reason}. ${OUTCOME_UNKNOWN}`);
    }
  }
}

function unlessAborted<Value>(promise: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}
