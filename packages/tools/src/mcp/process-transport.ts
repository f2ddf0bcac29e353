import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import type { Env, McpServer } from "@troupe/project";
import { lastChars, messageOf } from "@troupe/protocol";
import { MARK_VARIABLE, newMark, type ProcessGroup, superviseGroup } from "@troupe/workspace";

const BASICS = ["HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER"];
const PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_USE_ENV_PROXY"];
const CERTIFICATES = [
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "NODE_EXTRA_CA_CERTS",
  "NODE_USE_SYSTEM_CA",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "AWS_CA_BUNDLE",
  "PIP_CERT",
  "UV_NATIVE_TLS",
  "DENO_CERT",
];
/** Enough to start, and to reach the network from behind a company's proxy. */
const INHERITED = [...BASICS, ...PROXIES, ...PROXIES.map((name) => name.toLowerCase()), ...CERTIFICATES];
const LAST_WORDS_CHARS = 300;
/** How long a server gets to end by itself once its input is closed. */
const GRACE_MS = 500;

/**
 * The SDK's stdio framing, over a process group. The SDK's own transport ends only the process that it started,
 * which is usually a wrapper such as `npx`, and nothing at all if we are killed.
 */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what it wrote to stderr. */
  lastWords = "";
  readonly #server: Extract<McpServer, { type: "stdio" }>;
  readonly #env: Env;
  readonly #buffer = new ReadBuffer();
  #running: { child: ChildProcessWithoutNullStreams; group: ProcessGroup } | undefined;

  constructor(server: Extract<McpServer, { type: "stdio" }>, env: Env) {
    this.#server = server;
    this.#env = { ...Object.fromEntries(INHERITED.map((name) => [name, env[name]])), ...server.env };
  }

  async start(): Promise<void> {
    const { command, args, cwd } = this.#server;
    const mark = newMark();
    const child = spawn(command, args, { cwd, env: { ...this.#env, [MARK_VARIABLE]: mark }, detached: true });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    const group = superviseGroup(child.pid, mark, once(child, "exit"));
    this.#running = { child, group };
    child.stdin.on("error", () => {});
    child.stdout.on("data", (bytes) => this.#receive(bytes));
    child.stderr.setEncoding("utf8").on("data", (text) => this.#note(text));
    // What the server left running could hold its pipes open.
    child.on("exit", () => void group.stop());
    child.on("close", () => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#running?.child.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    if (!this.#running) return;
    const { child, group } = this.#running;
    child.stdin.end();
    await Promise.race([group.gone, sleep(GRACE_MS, undefined, { ref: false })]);
    await group.stop();
    for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
  }

  #receive(bytes: Buffer): void {
    try {
      this.#buffer.append(bytes);
    } catch (error) {
      this.#note(messageOf(error));
      void this.close();
    }
    for (let message = this.#next(); message; message = this.#next()) this.onmessage?.(message);
  }

  /** Servers often log to stdout, so a line that is no message is passed over. */
  #next(): JSONRPCMessage | null {
    for (;;) {
      try {
        return this.#buffer.readMessage();
      } catch {}
    }
  }

  #note(text: string): void {
    this.lastWords = lastChars(this.lastWords + text, LAST_WORDS_CHARS);
  }
}
