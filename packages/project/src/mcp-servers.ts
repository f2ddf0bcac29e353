import { resolve } from "node:path";
import type { ConfigFolder } from "./config-folder.ts";
import type { Location } from "./conventions.ts";
import { type Document, describeError, isRecord } from "./document.ts";
import { HTTP_URL, isHttpUrl } from "./http-url.ts";
import type { Env } from "./locations.ts";
import { McpEntry } from "./mcp-schema.ts";

type Transport =
  | { type: "stdio"; command: string; args: string[]; env: Record<string, string>; cwd: string }
  | { type: "sse" | "streamable-http"; url: string; headers: Record<string, string>; oauth?: McpEntry["oauth"] };

/** An enabled server that may be started. Its variables are expanded, so it may hold secrets: never log it. */
export type McpServer = Transport & {
  name: string;
  source: "global" | "project";
  timeoutSeconds: number;
  /** Tools that need no approval; `*` is all of them. */
  alwaysAllow: string[];
  disabledTools: string[];
};

/** A file that may have an `mcpServers` key. */
export interface ServerFile {
  dir: ConfigFolder;
  path: string;
  document: Document;
  dialect?: Location["dialect"];
}

/** A file that is only about servers, as Roo Code's are. */
export async function readServerFile(file: Omit<ServerFile, "document">): Promise<ServerFile | undefined> {
  const { dir, path } = file;
  const document = await dir.document("mcp", path);
  if (!document) return undefined;
  const { data } = document;
  if (isRecord(data) && (isRecord(data.mcpServers) || Object.keys(data).length === 0)) return { ...file, document };
  const place = document.placeOf(["mcpServers"]);
  return void dir.report.rejected("mcp", path, `${place}: expected servers by name under mcpServers`);
}

/** A server in a later file hides one of the same name in an earlier file. */
export function loadServers(files: readonly (ServerFile | undefined)[], env: Env): McpServer[] {
  const servers = new Map<string, McpServer>();
  for (const file of files.filter((found) => found !== undefined)) {
    const { data } = file.document;
    for (const [name, entry] of Object.entries(isRecord(data) && isRecord(data.mcpServers) ? data.mcpServers : {})) {
      const server = readServer(file, name, entry, env);
      if (server) servers.set(name, server);
    }
  }
  return [...servers.values()];
}

function readServer(file: ServerFile, name: string, written: unknown, env: Env): McpServer | undefined {
  const { dir, path, document } = file;
  const { report, source } = dir;
  const key = ["mcpServers", name];
  if (isRecord(written) && written.disabled === true) return void report.skipped("mcp", path, "it is disabled", name);
  const { data: entry, error } = McpEntry.safeParse(written);
  if (error) return void report.rejected("mcp", path, describeError(document, error, key), name);
  if (source === "project" && !report.grants("mcp", path, `MCP server ${name}`, entry)) return undefined;

  const unset = new Set<string>();
  const transport = transportOf(entry, report.root, (value) => expand(value, file, env, unset));
  for (const variable of unset) {
    report.warn(`${document.placeOf(key)}: server "${name}" uses ${variable}, which is not set.`);
  }
  if (transport.type !== "stdio" && !isHttpUrl(transport.url)) {
    const place = document.placeOf([...key, "url"]);
    return void report.rejected("mcp", path, `${place}: url: expected ${HTTP_URL}`, name);
  }
  report.loaded("mcp", path, name);
  const { timeout = 60, alwaysAllow = [], disabledTools = [] } = entry;
  return { name, source, ...transport, timeoutSeconds: timeout, alwaysAllow, disabledTools };
}

function transportOf(entry: McpEntry, root: string, fill: (value: unknown) => string): Transport {
  const fillEach = (record = {}) =>
    Object.fromEntries(Object.entries(record).map(([key, value]) => [key, fill(value)]));
  if (entry.command) {
    const { command, args = [], env, cwd = "." } = entry;
    return {
      type: "stdio",
      command: fill(command),
      args: args.map(fill),
      env: fillEach(env),
      cwd: resolve(root, fill(cwd)),
    };
  }
  const url = fill(entry.url);
  const filled = Object.entries(entry.oauth ?? {}).map(([key, value]) => [
    key,
    key === "callbackPort" ? value : fill(value),
  ]);
  const oauth: McpEntry["oauth"] = entry.oauth && Object.fromEntries(filled);
  const isSse = entry.type ? entry.type === "sse" : /\/sse\/?(\?|$)/.test(url);
  return { type: isSse ? "sse" : "streamable-http", url, headers: fillEach(entry.headers), ...(oauth && { oauth }) };
}

const VARIABLE = /\$\{(env:)?(\w+)(?::-([^}]*))?\}/g;

/** A variable that is not set stays as it was written, and is added to `unset`. */
const expand = (value: unknown, { dir, dialect }: ServerFile, env: Env, unset: Set<string>): string =>
  String(value).replace(VARIABLE, (written, prefix: string | undefined, name: string, fallback?: string) => {
    // In Roo Code's files, a plain `${NAME}` is left for the server's own shell.
    const isKnown = dialect === "claude" || (fallback === undefined && (prefix || name === "workspaceFolder"));
    if (!isKnown) return written;
    if (!prefix && (name === "workspaceFolder" || name === "CLAUDE_PROJECT_DIR")) return dir.report.root;
    if (fallback !== undefined) return env[name] || fallback;
    if (env[name] === undefined) unset.add(name);
    return env[name] ?? written;
  });
