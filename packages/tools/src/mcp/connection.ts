import {
  type AuthProvider,
  Client,
  ProtocolError,
  ProtocolErrorCode,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import type { Env, McpServer } from "@troupe/project";
import { clip } from "@troupe/protocol";
import { reasonOf } from "../network/reason.ts";
import { fetchWith } from "./http.ts";
import { SignInNeeded } from "./oauth.ts";
import { ProcessTransport } from "./process-transport.ts";

const MAX_REASON_CHARS = 600;
const FAREWELL_MS = 1000;

export interface ConnectionOptions {
  env: Env;
  /** Supplies a remote server's token. */
  auth?: AuthProvider;
  /** It has ended, and we did not ask for that. */
  onLost?(reason: string): void;
  /** The server says that its tools or prompts have changed. */
  onChange?(): void;
}

/** One life of a server's process, or one session with a remote server. */
export class Connection {
  /** The server has forgotten this session, and refuses its requests unread. */
  expired = false;
  readonly #server: McpServer;
  readonly #options: ConnectionOptions;
  readonly #timeoutMs: number;
  #client: Client;
  #transport: Transport;
  #closing: Promise<void> | undefined;
  #checking = false;

  constructor(server: McpServer, options: ConnectionOptions) {
    this.#server = server;
    this.#options = options;
    this.#timeoutMs = server.timeoutSeconds * 1000;
    this.#client = this.#newClient("legacy");
    this.#transport = transportOf(server, options);
  }

  get client(): Client {
    return this.#client;
  }

  /** Rejects with a reason that a person can act on. */
  async open(): Promise<void> {
    try {
      await this.#connectInEitherVersion();
    } catch (error) {
      await this.close();
      throw new Error(this.#withLastWords(reasonOf(error)), { cause: error });
    }
    this.#client.onclose = () => {
      if (!this.#closing && !this.expired) this.#options.onLost?.(this.#withLastWords("the connection closed"));
    };
    if (this.#server.type !== "stdio") this.#client.onerror = (error) => void this.#checkAlive(error);
  }

  close(): Promise<void> {
    this.#closing ??= this.#endSession().then(() => this.#transport.close());
    return this.#closing;
  }

  /** The protocol says 404. Servers that follow the SDK's examples say 400, with a word about the session. */
  isExpiry(error: unknown): boolean {
    if (!(error instanceof SdkHttpError) || this.#transport.sessionId === undefined) return false;
    return error.status === 404 || (error.status === 400 && /session/i.test(error.message));
  }

  #newClient(mode: "legacy" | "auto"): Client {
    const notify = { autoRefresh: false, debounceMs: 0, onChanged: () => this.#options.onChange?.() };
    return new Client(
      { name: "troupe", version: "1" },
      // What the SDK would print goes through our own warnings, if it matters.
      { versionNegotiation: { mode }, listChanged: { tools: notify, prompts: notify }, logger: {} },
    );
  }

  /** The older handshake comes first, since many servers hang or exit when they get the newer one. */
  async #connectInEitherVersion(): Promise<void> {
    try {
      await this.#connect();
    } catch (error) {
      if (!refusesOlderVersions(error)) throw error;
      await this.#transport.close();
      if (this.#closing) throw error;
      this.#client = this.#newClient("auto");
      this.#transport = transportOf(this.#server, this.#options);
      await this.#connect();
    }
  }

  /** The SDK's own limit starts too late for an event stream that never opens. */
  #connect(): Promise<void> {
    const limit = AbortSignal.timeout(this.#timeoutMs);
    return new Promise((resolve, reject) => {
      limit.onabort = () => reject(new Error(`it did not answer in ${this.#timeoutMs / 1000} s`));
      this.#client.connect(this.#transport, { timeout: 2 * this.#timeoutMs }).then(resolve, reject);
    });
  }

  /** HTTP has no end of connection: without this, calls to a dead server would wait out their time limit. */
  async #checkAlive(cause: Error): Promise<void> {
    // Whoever sent the request that was refused deals with that.
    if (this.#checking || this.isExpiry(cause)) return;
    this.#checking = true;
    const client = this.#client;
    const options = { timeout: this.#timeoutMs };
    try {
      await (client.getProtocolEra() === "modern" ? client.discover(options) : client.ping(options));
    } catch (error) {
      this.expired ||= this.isExpiry(error);
      // A refusal is an answer too.
      if (!(error instanceof ProtocolError || error instanceof SignInNeeded)) await client.close();
    }
    this.#checking = false;
  }

  async #endSession(): Promise<void> {
    if (this.expired || !(this.#transport instanceof StreamableHTTPClientTransport)) return;
    const patience = new Promise((resolve) => setTimeout(resolve, FAREWELL_MS).unref());
    await Promise.race([this.#transport.terminateSession().catch(() => {}), patience]);
  }

  #withLastWords(reason: string): string {
    const said = this.#transport instanceof ProcessTransport && this.#transport.lastWords.trim();
    return clip((said ? `${reason}. It last printed: ${said}` : reason).replace(/\s+/g, " "), MAX_REASON_CHARS);
  }
}

/** From 2026-07-28 on the protocol has no `initialize`. Over HTTP the refusal is the body of a 400. */
function refusesOlderVersions(error: unknown): boolean {
  const codes: number[] = [ProtocolErrorCode.UnsupportedProtocolVersion, ProtocolErrorCode.MethodNotFound];
  if (error instanceof ProtocolError) return codes.includes(error.code);
  return error instanceof SdkHttpError && codes.some((code) => error.message.includes(String(code)));
}

function transportOf(server: McpServer, { env, auth }: ConnectionOptions): Transport {
  if (server.type === "stdio") return new ProcessTransport(server, env);
  const Remote = server.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  const options = { requestInit: { headers: server.headers }, fetch: fetchWith(env), authProvider: auth };
  return new Remote(new URL(server.url), options);
}
