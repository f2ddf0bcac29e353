import { availableParallelism } from "node:os";
import type { Project } from "@troupe/project";
import {
  ApprovalGroup,
  Budget,
  Image,
  ModelChoice,
  type Policy,
  RootId,
  type TreeState,
  UsageError,
} from "@troupe/protocol";
import * as z from "zod";
import type { ResumeOptions, RunOptions, StartOptions } from "../api.ts";
import { GivenMcpServer } from "./given-servers.ts";

/** Over twice what the largest context windows hold. */
const MAX_MESSAGE_CHARS = 10_000_000;

const count = z.int().positive();
const mcpServers = z.array(GivenMcpServer).optional();
const signal = z.instanceof(AbortSignal).optional();
const words = z.array(z.string().trim().min(1));
const message = z.string().regex(/\S/, "it is empty").max(MAX_MESSAGE_CHARS, "it has over 10 million characters");

export const RunOptionsSchema = z
  .strictObject({
    ...ModelChoice.shape,
    ...Budget.shape,
    workspace: z.string(),
    mode: z.string(),
    profile: z.string(),
    yes: z.boolean(),
    allow: z.array(ApprovalGroup),
    allowCommands: words,
    denyCommands: words,
    onAsk: z.enum(["block", "decline", "wait"]),
    interactive: z.boolean(),
    trust: z.boolean(),
    sandbox: z.boolean(),
    maxParallel: count,
    maxCommands: count,
    maxDepth: z.int().nonnegative(),
    maxRetries: z.int().nonnegative(),
    streamTimeoutSeconds: z.number().positive().max(86_400),
    images: z.array(Image),
  })
  .partial();

const redis = z.string().optional();
const Start = RunOptionsSchema.extend({ prompt: message, id: RootId.optional(), signal, redis, mcpServers });
const Resume = RunOptionsSchema.extend({ message: message.optional(), signal, redis, mcpServers });

export function parsed<Output>(schema: z.ZodType<Output>, input: unknown): Output {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `Invalid ${path.join(".") || "options"}: ${message}.`);
  throw new UsageError(faults.join(" "));
}

export const parseStart = (options: StartOptions): StartOptions => parsed(Start, options);
export const parseResume = (options: ResumeOptions): ResumeOptions => parsed(Resume, options);

/** The limits that are named here, and no others. */
export const budgetOf = (source: Budget): Budget =>
  Object.fromEntries(Object.entries(source).filter(([key, value]) => key in Budget.shape && value !== undefined));

/** How one run behaves, with nothing left open. */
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
}

/** What a tree's earlier runs named and still holds. A forgotten flag must never make a task less safe. */
export type Earlier = Partial<Pick<TreeState, "budget" | "sandbox" | "denyCommands">>;

export function resolveConfig(options: RunOptions, project: Project, earlier: Earlier): RunConfig {
  const { settings, ignore, protect, above } = project;
  return {
    policy: {
      allow: options.yes ? ApprovalGroup.options : (options.allow ?? settings.allow ?? []),
      // Rules add up, so that no flag can lift a deny rule by accident.
      allowCommands: [...(settings.allowCommands ?? []), ...(options.allowCommands ?? [])],
      denyCommands: [settings, earlier, options].flatMap(({ denyCommands = [] }) => denyCommands),
      ignore,
      protect,
      above,
      sandbox: options.sandbox ?? earlier.sandbox ?? settings.sandbox ?? false,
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
  };
}
