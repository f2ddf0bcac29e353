import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import type { Env, McpServer } from "@troupe/project";
import { clip, messageOf } from "@troupe/protocol";
import { ProcessTransport } from "./process-transport.ts";

const MAX_REASON_CHARS = 600;
const FAREWELL_MS = 1000;

export const hasCode = (error: unknown, code: ErrorCode): boolean => error instanceof McpError && error.code === code;

/** `fetch` hides the reason for a failure in its cause. */
export const reasonOf = (error: unknown): string =>
  error instanceof TypeError && error.cause ? messageOf(error.cause) || error.message : messageOf(error);

/** One life of a server's process, or one session with a remote server. */
export class Connection {
  readonly client = new Client({ name: "troupe", version: "1" });
  readonly #transport: Transport;
  readonly #timeoutMs: number;
  #closing: Promise<void> | undefined;
  #checking = false;

  constructor(server: McpServer, env: Env) {
    this.#timeoutMs = server.timeoutSeconds * 1000;
    this.#transport = transportOf(server, env);
  }

  /** Rejects with a reason that a person can act on. After that, `onLost` hears of an end that we did not ask for. */
  async open(onLost: (reason: string) => void): Promise<void> {
    try {
      await this.#connect();
    } catch (error) {
      await this.close();
      throw new Error(this.#withLastWords(reasonOf(error)));
    }
    this.client.onclose = () => {
      if (!this.#closing) onLost(this.#withLastWords("the connection closed"));
    };
    if (!(this.#transport instanceof ProcessTransport)) this.client.onerror = () => void this.#checkAlive();
  }

  close(): Promise<void> {
    this.#closing ??= this.#endSession().then(() => this.#transport.close());
    return this.#closing;
  }

  /** The SDK's own limit starts too late for an event stream that never opens. */
  #connect(): Promise<void> {
    const limit = AbortSignal.timeout(this.#timeoutMs);
    return new Promise((resolve, reject) => {
      limit.onabort = () => reject(new Error(`it did not answer in ${this.#timeoutMs / 1000} s`));
      this.client.connect(this.#transport, { timeout: 2 * this.#timeoutMs }).then(resolve, reject);
    });
  }

  /** HTTP has no end of connection: without this, calls to a dead server would wait out their time limit. */
  async #checkAlive(): Promise<void> {
    if (this.#checking) return;
    this.#checking = true;
    try {
      await this.client.ping({ timeout: this.#timeoutMs });
    } catch (error) {
      if (!hasCode(error, ErrorCode.MethodNotFound)) await this.client.close();
    }
    this.#checking = false;
  }

  async #endSession(): Promise<void> {
    if (!(this.#transport instanceof StreamableHTTPClientTransport)) return;
    const patience = new Promise((resolve) => setTimeout(resolve, FAREWELL_MS).unref());
    await Promise.race([this.#transport.terminateSession().catch(() => {}), patience]);
  }

  #withLastWords(reason: string): string {
    const said = this.#transport instanceof ProcessTransport && this.#transport.lastWords.trim();
    return clip((said ? `${reason}. It last printed: ${said}` : reason).replace(/\s+/g, " "), MAX_REASON_CHARS);
  }
}

function transportOf(server: McpServer, env: Env): Transport {
  if (server.type === "stdio") return new ProcessTransport(server, env);
  const Remote = server.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Remote(new URL(server.url), { requestInit: { headers: server.headers } });
}
