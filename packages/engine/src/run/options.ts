import { availableParallelism } from "node:os";
import { type Project, pathsAskedAbout } from "@troupe/project";
import {
  ApprovalGroup,
  Budget,
  CommandRun,
  Image,
  type Policy,
  type RecordedOptions,
  RootId,
  RunFlags,
  ShipTarget,
  type TreeState,
  UsageError,
} from "@troupe/protocol";
import * as z from "zod";
import type { ResultOptions, ResumeOptions, RunOptions, StartOptions } from "../api.ts";
import { ResultSchema } from "../delivery/schema.ts";
import { GivenMcpServer } from "./given-servers.ts";

/** Over twice what the largest context windows hold. */
const MAX_MESSAGE_CHARS = 10_000_000;

const mcpServers = z.array(GivenMcpServer).optional();
const commands = z.array(CommandRun).optional();
const signal = z.instanceof(AbortSignal).optional();
const message = z.string().regex(/\S/, "it is empty").max(MAX_MESSAGE_CHARS, "it has over 10 million characters");

export const RunOptionsSchema = RunFlags.extend({ images: z.array(Image).optional() }).strict();

const redis = z.string().optional();
const result = { schema: ResultSchema.optional(), verify: message.optional() };
const Start = RunOptionsSchema.extend({
  ...ShipTarget.partial().shape,
  prompt: message,
  commands,
  id: RootId.optional(),
  signal,
  redis,
  mcpServers,
  ...result,
});
const Resume = RunOptionsSchema.extend({
  ...ShipTarget.partial().shape,
  message: message.optional(),
  commands,
  signal,
  redis,
  mcpServers,
  ...result,
});

export function parsed<Output>(schema: z.ZodType<Output>, input: unknown): Output {
  // Most options are parsed once, for which generating code costs more than it saves.
  const result = schema.safeParse(input, { jitless: true });
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `Invalid ${path.join(".") || "options"}: ${message}.`);
  throw new UsageError(faults.join(" "));
}

export const parseStart = (options: StartOptions): StartOptions => parsed(Start, options);
export const parseResume = (options: ResumeOptions): ResumeOptions => parsed(Resume, options);

function withoutCredentials(text: string | undefined): string | undefined {
  if (text === undefined || !URL.canParse(text)) return undefined;
  const { protocol, host, pathname } = new URL(text);
  // A password with an unescaped "/", "?" or "#" is taken for the host and what follows it.
  if (!host || /\/\/.*[/?#].*@/.test(text)) return undefined;
  return `${protocol}//${host}${pathname === "/" ? "" : pathname}`;
}

/** What the journal keeps of a run's options. Parsing drops all that is not listed as safe to keep. */
export const recordedOptions = (options: ResumeOptions): RecordedOptions => ({
  ...parsed(RunFlags, options),
  baseUrl: withoutCredentials(options.baseUrl),
  redis: withoutCredentials(options.redis),
  mcpServers: options.mcpServers?.map(({ name }) => name),
});

/** The limits that are named here, and no others. */
export const budgetOf = (source: Budget): Budget =>
  Object.fromEntries(Object.entries(source).filter(([key, value]) => key in Budget.shape && value !== undefined));

/** A run's options, with the settings and defaults filled in. */
export interface RunConfig {
  policy: Policy;
  budget: Budget;
  onAsk: NonNullable<RunOptions["onAsk"]>;
  interactive: boolean;
  maxParallel: number;
  maxCommands: number;
  maxDepth: number;
  maxRetries: number;
  stallMs: number;
  /** The zod type that the root's schema was given as. The journal keeps only what JSON Schema can say of it. */
  resultType?: z.ZodType;
}

/** The limits that a tree's earlier runs were given, which still hold. A forgotten flag must never make a task less safe. */
export type Earlier = Partial<Pick<TreeState, "budget" | "sandbox" | "denyCommands">>;

export function resolveConfig(options: RunOptions & ResultOptions, project: Project, earlier: Earlier): RunConfig {
  const { settings, ignore, protect, readOnly, above, askRules } = project;
  const sandbox = options.sandbox ?? earlier.sandbox ?? settings.sandbox ?? false;
  if (options.allowHosts?.length && !sandbox) {
    throw new UsageError("--allow-host needs --sandbox. Without the sandbox, commands can reach every host.");
  }
  const allowHosts = [...(settings.allowHosts ?? []), ...((!project.hostsAreFixed && options.allowHosts) || [])];
  return {
    policy: {
      allow: options.yes ? ApprovalGroup.options : (options.allow ?? settings.allow ?? []),
      // Rules add up, so that no flag can lift a deny rule by accident.
      allowCommands: [...(settings.allowCommands ?? []), ...(options.allowCommands ?? [])],
      denyCommands: [settings, earlier, options].flatMap(({ denyCommands = [] }) => denyCommands),
      ignore,
      // The engine matches an ask rule to what a call names. Only the host sees links, searches and redirections.
      protect: [protect, ...pathsAskedAbout(askRules, "edit")].join("\n"),
      askToRead: pathsAskedAbout(askRules, "read").join("\n") || undefined,
      readOnly,
      above,
      sandbox,
      ...(sandbox && allowHosts.length > 0 && { allowHosts }),
      ...(options.throwaway && { allowOutside: true }),
      encoding: settings.encoding,
    },
    budget: { ...budgetOf(settings), ...earlier.budget, ...budgetOf(options) },
    onAsk: options.onAsk ?? (options.interactive ? "wait" : (settings.onAsk ?? "block")),
    interactive: options.interactive ?? false,
    maxParallel: options.maxParallel ?? settings.maxParallel ?? 16,
    maxCommands: options.maxCommands ?? settings.maxCommands ?? 2 * availableParallelism(),
    maxDepth: options.maxDepth ?? settings.maxDepth ?? 4,
    maxRetries: options.maxRetries ?? settings.maxRetries ?? 8,
    stallMs: 1000 * (options.streamTimeoutSeconds ?? settings.streamTimeoutSeconds ?? 300),
    resultType: options.schema instanceof z.ZodType ? options.schema : undefined,
  };
}
