import { ApprovalGroup, Budget, Image, ModelChoice } from "@troupe/protocol";
import type { RunOptions } from "@troupe/runtime";
import * as z from "zod";

/** A page cannot name a folder, an address or a key's variable, nor trust a project: those stay with who starts the server. */
export const Choices = z
  .strictObject({
    ...ModelChoice.pick({ provider: true, model: true, reasoningEffort: true }).shape,
    profile: z.string(),
    mode: z.string(),
    allow: z.array(ApprovalGroup),
    images: z.array(Image),
    ...Budget.shape,
  })
  .partial();

export const Deletion = z.strictObject({ force: z.boolean(), dryRun: z.boolean() }).partial();

const ATTENDED = { interactive: true, onAsk: "wait" } as const;

function withoutModel(options: RunOptions): RunOptions {
  const { provider, model, profile, baseUrl, apiKeyEnv, reasoningEffort, temperature, contextWindow, ...rest } =
    options;
  return rest;
}

/** The page's choices over the server's. An address given for one provider must never get another's key. */
export function forNewTask<Chosen extends RunOptions>(defaults: RunOptions, chosen: Chosen): Chosen {
  const elsewhere = chosen.profile !== undefined || (chosen.provider ?? defaults.provider) !== defaults.provider;
  return {
    ...(elsewhere ? withoutModel(defaults) : defaults),
    ...(chosen.allow && { yes: false }),
    ...ATTENDED,
    ...chosen,
  };
}

/** A task that has run keeps its folder, mode and model, unless the page names others. */
export function forOldTask<Chosen extends RunOptions>(defaults: RunOptions, chosen: Chosen): Chosen {
  const { workspace, mode, ...rest } = withoutModel(defaults);
  return forNewTask(rest, chosen);
}
