import * as z from "zod";
import { jsonSchemaOf } from "../arguments.ts";
import { tool } from "../tool.ts";

const Shown = z.object({
  result: z.string().describe("Your final report"),
  success: z.boolean().optional().describe("false to give up, with the reason as result"),
});

export const attemptCompletion = tool({
  name: "attempt_completion",
  description: "End the task, once you have seen results that show it is done.",
  jsonSchema: jsonSchemaOf(Shown),
  // A task with a schema may send its result as any JSON value.
  parameters: Shown.extend({ result: z.string().nullable() }),
  mend: (args) => (typeof (args.result ?? "") === "string" ? args : { ...args, result: JSON.stringify(args.result) }),
  kind: "completion",
  usesFolder: false,

  plan: ({ result, success }) => ({
    step: "complete",
    result: result ?? "null",
    ...(success === false && { givesUp: true }),
  }),
});
