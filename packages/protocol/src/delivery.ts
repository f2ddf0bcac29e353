import * as z from "zod";

/** A shell command that the user wrote, such as the project's `setup`. No rule applies to it but the sandbox. */
export const UserCommand = z.object({
  command: z.string(),
  /** Added to its environment. */
  variables: z.record(z.string(), z.string()).optional(),
  /** The command as a person would write it, if it differs: with the variables filled in. */
  shown: z.string().optional(),
  /** Only a hook has input. */
  stdin: z.string().optional(),
  timeoutSeconds: z.number().optional(),
});
export type UserCommand = z.infer<typeof UserCommand>;

export const CommandResult = z.object({
  /** The exit code, or why the command was stopped. */
  exit: z.union([z.int(), z.enum(["timeout", "aborted"])]),
  /** Both stdout and stderr, unless the command had input. */
  output: z.string(),
  stderr: z.string().optional(),
});
export type CommandResult = z.infer<typeof CommandResult>;

/** A command that the user ran by themselves, and what came of it. */
export const CommandRun = CommandResult.extend({ command: z.string() });
export type CommandRun = z.infer<typeof CommandRun>;

/** How a command went wrong, as the end of a sentence about it. */
export function failureOf({ exit, output }: CommandResult): string | undefined {
  if (exit === 0) return undefined;
  const ending = typeof exit === "number" ? `exited with code ${exit}` : `was stopped (${exit})`;
  return output.trim() ? `${ending}:\n${output.trimEnd()}` : `${ending}.`;
}

export const JsonSchema = z.record(z.string(), z.unknown());
export type JsonSchema = z.infer<typeof JsonSchema>;

/** How a task's own results can fail it: it said that it cannot do the work, or too many misfit its schema. */
export const FailureCause = z.enum(["gave_up", "misfit"]);

/** What is to become of a task's work when it completes. By default it is merged into its parent's folder. */
export const DeliveryPlan = z.object({
  /** Keep it in the store, for a later delivery. */
  hold: z.boolean().optional(),
  /** The work has to pass this first. A failure goes back to the task, until it has had so many attempts. */
  check: UserCommand.extend({
    attempts: z.int(),
    /** Its result is recorded, and a failure does not go back. */
    reportOnly: z.boolean().optional(),
  }).optional(),
  /** Its result has to fit this. */
  schema: JsonSchema.optional(),
});
export type DeliveryPlan = z.infer<typeof DeliveryPlan>;

/** Finished work that a person has to accept before it is merged. */
export const ReviewRequest = z.object({
  /** A decision names this in place of a call's id, so it holds only for the work that was shown. */
  reviewId: z.string(),
  /** The snapshot of the work. */
  head: z.string(),
  result: z.string(),
  files: z.array(z.string()),
  /** The check that the work has passed, if it has one. */
  check: z.object({ command: z.string(), output: z.string() }).optional(),
});
export type ReviewRequest = z.infer<typeof ReviewRequest>;
