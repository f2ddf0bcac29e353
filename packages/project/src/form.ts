import { UsageError } from "@troupe/protocol";
import type * as z from "zod";

/** zod's own words are for programmers. */
const plainly: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_type" && issue.input === undefined) return "must not be empty";
  if (issue.code === "invalid_type" && issue.expected === "int") return "must be a whole number";
  if (issue.code === "too_small" && issue.origin === "number") {
    return issue.inclusive ? `must be at least ${issue.minimum}` : `must be more than ${issue.minimum}`;
  }
  return undefined;
};

/** What a person has filled in. Throws a `UsageError` that names each field which is wrong. */
export function checkedForm<Output>(schema: z.ZodType<Output>, input: unknown): Output {
  const { success, data, error } = schema.safeParse(input, { error: plainly });
  if (success) return data;
  throw new UsageError(
    error.issues.map(({ path, message }) => `Invalid ${path.join(".") || "settings"}: ${message}.`).join(" "),
  );
}
