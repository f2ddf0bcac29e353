import type { Env, McpPrompt, Project } from "@troupe/project";
import type { Outcome } from "@troupe/protocol";
import type { Secret } from "@troupe/workspace";
import type { Tool } from "./tool.ts";

/** What the tools that depend on a project are loaded with. */
export interface Surroundings {
  project: Project;
  /** Troupe's own folder, for the search index and compiled custom tools. */
  home: string;
  /** What custom tools inherit. It must already lack provider keys. */
  env: Env;
  /** Takes one line for the user, at any time until `close`. */
  warn(message: string): void;
  /** Takes tokens that are obtained while it runs, to keep them out of all that is shown and stored. */
  mask?(secrets: Secret[]): void;
  /** Ends the wait for servers that are slow to start. */
  signal?: AbortSignal;
}

export interface ServerStatus {
  name: string;
  /** Why it is left out, if it is. */
  problem?: string;
  /** What it says about how to use it. */
  instructions?: string;
  tools: string[];
  prompts: McpPrompt[];
}

/** A project's MCP servers, once they have been started. */
export interface McpServers {
  /** In a stable order. The list is replaced when they change. */
  readonly tools: readonly Tool[];
  readonly statuses: ServerStatus[];
  /** Takes up the changes that servers have announced. */
  refresh(signal: AbortSignal): Promise<void>;
  /** The text of the prompt that `/name words` means. */
  prompt(name: string, words: string, signal: AbortSignal): Promise<Outcome>;
  close(): Promise<void>;
}

export interface ProjectTools {
  /** For `createToolHost`, in a stable order. */
  tools: Tool[];
  /** For `createToolHost` too. Absent if the project has no servers. */
  mcp?: McpServers;
  /** Ends the MCP servers and closes the index. */
  close(): Promise<void>;
}
