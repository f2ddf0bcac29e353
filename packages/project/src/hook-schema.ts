import { HookEvent } from "@troupe/protocol";
import * as z from "zod";

export const HookHandler = z.object({
  type: z.literal("command").optional(),
  command: z.string().trim().min(1, "must not be empty"),
  args: z.array(z.string()).optional().describe("With these, the command is a program, and no shell reads them"),
  timeout: z.number().positive().optional().describe("Seconds; 600 by default"),
  if: z.string().optional().describe("A rule that the call has to match, such as Bash(git *)"),
});

export const hookGroupOf = <Handler extends z.ZodType>(handler: Handler) =>
  z.object({
    matcher: z.string().optional().describe("Names with | between them, or a regular expression"),
    hooks: z.array(handler),
  });

/** For editors. When they are loaded, hooks are checked one by one, so that a bad one costs only itself. */
export const Hooks = z.partialRecord(HookEvent, z.array(hookGroupOf(HookHandler)));
