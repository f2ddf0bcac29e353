import {
  type Client,
  InsufficientScopeError,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
} from "@modelcontextprotocol/client";
import type { McpServer } from "@troupe/project";
import { messageOf } from "@troupe/protocol";
import { reasonOf } from "../network/reason.ts";
import type { Surroundings } from "../surroundings.ts";
import { Connection } from "./connection.ts";
import { SignInNeeded, savedAuth, usesOAuth } from "./oauth.ts";

const MAX_RESTARTS = 3;
/** However often a call reports progress, it ends after this long. */
const LONGEST_CALL_MS = 3_600_000;
const OUTCOME_UNKNOWN = "Whether the call had an effect is unknown, so check before you repeat it.";

export interface SendOptions {
  signal?: AbortSignal;
  /** It may change something, so a failure has to say whether it did. */
  hasEffect?: boolean;
  onProgress?(text: string): void;
}

type Request<Result> = (client: Client, options: RequestOptions) => Promise<Result>;

interface Live {
  connection: Connection;
  opened: Promise<void>;
  /** The requests that wait for an answer. */
  pending: number;
}

/** Keeps one server reachable. If it dies, the next request starts it again; none that it may have read is sent twice. */
export class Session {
  readonly #config: McpServer;
  readonly #surroundings: Surroundings;
  readonly #onChange: (() => void) | undefined;
  /** The current connection, and expired ones that still have requests to answer. */
  readonly #all = new Set<Live>();
  #current: Live | undefined;
  #startsLeft = 1 + MAX_RESTARTS;
  #closed = false;

  /** `onChange` hears that the server's tools or prompts have changed. */
  constructor(config: McpServer, surroundings: Surroundings, onChange?: () => void) {
    this.#config = config;
    this.#surroundings = surroundings;
    this.#onChange = onChange;
  }

  async connect(signal?: AbortSignal): Promise<Client> {
    return (await this.#live(signal)).connection.client;
  }

  async send<Result>(request: Request<Result>, options: SendOptions, mayRenew = true): Promise<Result> {
    const { signal, onProgress } = options;
    const live = await this.#live(signal).catch((error) => {
      throw new Error(`The server ${this.#config.name} is not running, so nothing was sent: ${messageOf(error)}`);
    });
    const { connection } = live;
    live.pending++;
    try {
      return await request(connection.client, {
        // A signal of its own, so that a task's does not collect the SDK's listeners.
        signal: signal && AbortSignal.any([signal]),
        timeout: this.#config.timeoutSeconds * 1000,
        ...(onProgress && {
          resetTimeoutOnProgress: true,
          maxTotalTimeout: LONGEST_CALL_MS,
          onprogress: ({ message, progress, total }) => onProgress(message ?? `${progress}${total ? `/${total}` : ""}`),
        }),
      });
    } catch (error) {
      signal?.throwIfAborted();
      if (!connection.isExpiry(error)) throw new Error(this.#explain(error, options));
      connection.expired = true;
      if (!mayRenew) throw new Error(`The server refused a new session too, so nothing ran: ${reasonOf(error)}`);
    } finally {
      live.pending--;
      this.#closeExpired();
    }
    return this.send(request, options, false);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#current = undefined;
    await Promise.all([...this.#all].map(({ connection }) => connection.close()));
  }

  #explain(error: unknown, { hasEffect }: SendOptions): string {
    if (error instanceof SignInNeeded) {
      this.#surroundings.warn(`MCP server ${this.#config.name} refused a request: ${error.message}`);
      return "Nothing ran: the server needs the user to sign in again, with troupe mcp login.";
    }
    const timedOut = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
    const reason = timedOut ? `No answer came in ${this.#config.timeoutSeconds} s` : reasonOf(error);
    const wasRefused = error instanceof ProtocolError || error instanceof InsufficientScopeError;
    return wasRefused || !hasEffect ? reason : `${reason}. ${OUTCOME_UNKNOWN}`;
  }

  async #live(signal: AbortSignal | undefined): Promise<Live> {
    if (this.#current?.connection.expired) {
      this.#current = undefined;
      // A session that expires is no failure of the server's.
      this.#startsLeft++;
    }
    this.#current ??= this.#start();
    const live = this.#current;
    await unlessAborted(live.opened, signal);
    return live;
  }

  #start(): Live {
    if (this.#closed || this.#startsLeft-- <= 0) throw new Error("it has stopped for good");
    const config = this.#config;
    const { env, warn, mask } = this.#surroundings;
    const forget = () => {
      this.#all.delete(live);
      if (this.#current === live) this.#current = undefined;
    };
    const connection = new Connection(config, {
      env,
      auth: config.type !== "stdio" && usesOAuth(config) ? savedAuth(config, env, mask) : undefined,
      onChange: this.#onChange,
      onLost(reason) {
        forget();
        warn(`MCP server ${config.name} stopped: ${reason}`);
      },
    });
    const live: Live = { connection, opened: connection.open(), pending: 0 };
    live.opened.catch(forget);
    this.#all.add(live);
    return live;
  }

  #closeExpired(): void {
    for (const live of this.#all) {
      if (!live.connection.expired || live.pending > 0) continue;
      this.#all.delete(live);
      void live.connection.close();
    }
  }
}

export function unlessAborted<Value>(promise: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}
