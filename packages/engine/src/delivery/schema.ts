import { type JsonSchema, messageOf, UsageError } from "@troupe/protocol";
import * as z from "zod";
import type { Validate } from "./validator.ts";

/** What a task's result must fit. */
export type ResultSchema<Output = unknown> = JsonSchema | z.ZodType<unknown, Output>;

/** Compiling is slow, and the rows of a batch or the agents of a workflow share a few schemas. */
const compiled = new Map<string, Promise<Validate>>();
const MAX_COMPILED = 100;

/** Rejects with a `UsageError` if the schema itself is wrong. */
function validatorOf(schema: JsonSchema): Promise<Validate> {
  const key = JSON.stringify(schema);
  const validator = compiled.get(key) ?? compile(schema);
  if (compiled.size >= MAX_COMPILED) compiled.clear();
  compiled.set(key, validator);
  return validator;
}

async function compile(schema: JsonSchema): Promise<Validate> {
  const { compileSchema } = await import("./validator.ts");
  try {
    return compileSchema(schema);
  } catch (error) {
    throw invalid(error);
  }
}

const invalid = (error: unknown) => new UsageError(`Invalid schema: ${messageOf(error)}.`);

/** The schema as the journal keeps it and the model is shown it. Rejects with a `UsageError` if it is wrong. */
export async function checkedSchema(given: ResultSchema | undefined): Promise<JsonSchema | undefined> {
  if (given === undefined) return undefined;
  const schema = jsonSchemaOf(given);
  await validatorOf(schema);
  return schema;
}

/** Marks a schema that says less than its zod type, whose refinements are code and cannot be stored. */
const REFINED = "The result must also pass checks that this schema cannot express.";

export const isRefined = (schema: JsonSchema | undefined): boolean => schema?.$comment === REFINED;

/** JSON Schema describes only the input of a pipe. A transform at its end asks nothing more. */
function asksMore({ _zod: { def } }: z.core.$ZodTypes): boolean {
  const isPipe = def.type === "pipe" && def.out._zod.def.type !== "transform";
  return isPipe || (def.checks ?? []).some((check) => check._zod.def.check === "custom");
}

function fromZod(type: z.ZodType): object {
  let refined = false;
  const schema = z.toJSONSchema(type, {
    io: "input",
    override({ zodSchema }) {
      refined ||= asksMore(zodSchema);
    },
  });
  return refined ? { ...schema, $comment: REFINED } : schema;
}

/** Each way in which a value misfits the schema, or else the zod type that the schema was made from. */
export async function faultsOf(value: unknown, schema: JsonSchema, type: z.ZodType | undefined): Promise<string[]> {
  const faults = (await validatorOf(schema))(value);
  if (faults.length > 0 || !type) return faults;
  const { error } = await type.safeParseAsync(value);
  return (error?.issues ?? []).map(({ path, message }) => `${["result", ...path.map(String)].join("/")}: ${message}`);
}

export function jsonSchemaOf(given: ResultSchema): JsonSchema {
  try {
    return JSON.parse(JSON.stringify(given instanceof z.ZodType ? fromZod(given) : given));
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

export const ResultSchema = z.custom<ResultSchema>(
  (value) => value instanceof z.ZodType || z.record(z.string(), z.unknown()).safeParse(value).success,
  "it must be a JSON Schema object or a zod type",
);
