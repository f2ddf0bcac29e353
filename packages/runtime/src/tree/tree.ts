import type { TokenCounter } from "@troupe/context";
import type { Env, Project } from "@troupe/project";
import {
  type Clock,
  type EditorView,
  type Lease,
  type Mode,
  messageOf,
  type ToolHost,
  type TreeState,
  UsageError,
} from "@troupe/protocol";
import type { Providers, RateGate } from "@troupe/providers";
import type { RemoteToolHost } from "@troupe/queue";
import type { Masker } from "@troupe/workspace";
import type { Folders } from "../files/folders.ts";
import type { RunConfig } from "../options.ts";
import type { Together } from "../together.ts";
import type { Feed } from "./feed.ts";
import type { TreeLog } from "./log.ts";
import type { Models } from "./models.ts";
import type { Slots } from "./slots.ts";
import type { Stops } from "./stops.ts";

/** What all trees of a runtime share. */
export interface Commons {
  home: string;
  clock: Clock;
  random(): number;
  rateGate: RateGate;
  commandSlots: Slots;
  tokenCounter: TokenCounter;
  editor?(): EditorView | undefined;
  together: Together;
}

/** All that one run of a tree works with. */
export interface Tree extends Commons {
  state: TreeState;
  log: TreeLog;
  feed: Feed;
  stops: Stops;
  config: RunConfig;
  project: Project;
  /** What commands inherit. */
  env: Env;
  providers: Providers;
  models: Models;
  requestSlots: Slots;
  host: ToolHost & { scratchDir(taskId: string): string };
  /** Present if the workspace's calls run on workers. */
  workers?: Pick<RemoteToolHost, "runCommand">;
  folders: Folders;
  lease: Lease;
  masker: Masker;
  /** By reply: the snapshot that its children start from. */
  bases: WeakMap<object, Promise<string>>;
  /** Ends what was started for the whole tree, such as MCP servers. */
  close(): Promise<void>;
}

/** Something broke that no model can mend. The tree stops, and can be resumed once a person has. */
export const crash = ({ stops }: Pick<Tree, "stops">, error: unknown): void =>
  stops.halt({ status: "failed", error: messageOf(error) });

export function modeOf({ modes }: Project, slug: string): Mode {
  const mode =
    modes.find((candidate) => candidate.slug === slug) ??
    modes.find((candidate) => candidate.slug.toLowerCase() === slug.toLowerCase());
  if (mode) return mode;
  throw new UsageError(
    `Unknown mode ${JSON.stringify(slug)}. Choose from: ${modes.map(({ slug }) => slug).join(", ")}.`,
  );
}
