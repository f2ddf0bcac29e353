import * as z from "zod";
import { ApprovalGroup, HostPattern } from "./calls.ts";
import { ModelChoice } from "./model.ts";
import { Budget } from "./usage.ts";

const count = z.int().positive();
const words = z.array(z.string().trim().min(1));

/** What a caller can say about how a tree runs. These are journalled, so an option that holds a secret goes elsewhere. */
export const RunFlags = z
  .object({
    ...ModelChoice.shape,
    ...Budget.shape,
    workspace: z.string(),
    mode: z.string(),
    profile: z.string(),
    fallbackModels: words,
    yes: z.boolean(),
    allow: z.array(ApprovalGroup),
    allowCommands: words,
    denyCommands: words,
    onAsk: z.enum(["block", "decline", "wait"]),
    interactive: z.boolean(),
    keepServers: z.boolean(),
    throwaway: z.boolean(),
    trust: z.boolean(),
    sandbox: z.boolean(),
    allowHosts: z.array(HostPattern),
    review: z.boolean(),
    maxParallel: count,
    maxCommands: count,
    maxDepth: z.int().nonnegative(),
    maxRetries: z.int().nonnegative(),
    streamTimeoutSeconds: z.number().positive().max(86_400),
  })
  .partial();

/** A run's options as its caller gave them, less any secret. */
export const RecordedOptions = RunFlags.extend({
  /** Like `baseUrl`, without its user, password and query. */
  redis: z.string().optional(),
  /** Only the names of the servers that the caller brought: a token can be in any other part of one. */
  mcpServers: z.array(z.string()).optional(),
});
export type RecordedOptions = z.infer<typeof RecordedOptions>;
