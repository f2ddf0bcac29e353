import { isDeepStrictEqual } from "node:util";
import type { Call } from "@troupe/protocol";
import * as z from "zod";
import { type Mended, mendArguments } from "./mend/arguments.ts";
import { ToolError } from "./outcome.ts";
import type { Tool } from "./tool.ts";

const DEFECTS = {
  cut_short: "The arguments were cut off before their end, so nothing ran. Send the call again, in smaller pieces.",
  malformed: "The arguments were not a valid JSON object, so nothing ran. Send the call again.",
};
const MAX_ISSUES_SHOWN = 5;

function mendFor(tool: Tool, args: Call["args"]): Mended {
  const schema = tool.checks?.schema ?? jsonSchemaOf(tool.parameters);
  const mended = mendArguments(args, schema, { open: tool.checks?.open, exactText: "changes" in tool });
  return { ...mended, args: tool.mend?.(mended.args) ?? mended.args };
}

/** The call as the tool would have it written. What the model wrote is kept in `written`, if that differs. */
export function mendCall(tool: Tool, call: Call): Call {
  const { args } = mendFor(tool, call.args);
  if (tool.name === call.name && isDeepStrictEqual(args, call.args)) return call;
  return { ...call, name: tool.name, args, written: call.written ?? { name: call.name, args: call.args } };
}

/** A call is located, planned and run, and each of those needs its arguments. */
const parsed = new WeakMap<Call["args"], { tool: Tool; data: unknown }>();

export function parseArguments(tool: Tool, call: Call): unknown {
  if (call.defect) throw new ToolError(DEFECTS[call.defect], "invalid");
  const known = parsed.get(call.args);
  if (known?.tool === tool) return known.data;
  const { args, unknown } = mendFor(tool, call.args);
  const { data, error } = tool.parameters.safeParse(args, { error: nameMissing });
  const issues = (error?.issues ?? []).map(({ path, message }) => `${path.join(".")}: ${message}`);
  refuseIfAny(tool.name, unknown, issues);
  parsed.set(call.args, { tool, data });
  return data;
}

const nameMissing = ({ input }: { input?: unknown }) => (input === undefined ? "is required" : undefined);

/** A call that ran without one of its parameters would do something other than what the model asked for. */
export function refuseIfAny(name: string, unknown: Mended["unknown"], issues: readonly string[] = []): void {
  // One line for all of them, and the last, so that they do not crowd out what is missing.
  const paths = unknown.slice(0, MAX_ISSUES_SHOWN).map(({ path }) => path);
  const known = unknown[0]?.known.join(", ") || "none";
  const surplus =
    unknown.length > 0 ? [`Leave out what is unknown: ${paths.join(", ")}. The parameters are: ${known}`] : [];
  const lines = [...issues.slice(0, MAX_ISSUES_SHOWN), ...surplus].map((fault) => `- ${fault}`);
  if (lines.length > 0) throw new ToolError([`Invalid arguments for ${name}:`, ...lines].join("\n"), "invalid");
}

/** A pure function's memory, not state: without it, each new tree would convert every tool again. */
const converted = new WeakMap<z.ZodType, Record<string, unknown>>();

/** Without what costs tokens in every request and tells a model nothing. */
export function jsonSchemaOf(parameters: z.ZodType): Record<string, unknown> {
  const known = converted.get(parameters);
  if (known) return known;
  const { $schema, ...schema } = z.toJSONSchema(parameters, {
    io: "input",
    unrepresentable: "any",
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      // Gemini refuses this keyword.
      if (jsonSchema.type === "integer" && typeof jsonSchema.exclusiveMinimum === "number") {
        jsonSchema.minimum = Math.floor(jsonSchema.exclusiveMinimum) + 1;
        delete jsonSchema.exclusiveMinimum;
      }
    },
  });
  converted.set(parameters, schema);
  return schema;
}
