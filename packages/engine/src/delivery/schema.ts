import { type JsonSchema, messageOf, UsageError } from "@troupe/protocol";
import * as z from "zod";
import type { Validate } from "./validator.ts";

/** What a task's result must fit. */
export type ResultSchema<Output = unknown> = JsonSchema | z.ZodType<unknown, Output>;

/** Compiling is slow, and the rows of a batch or the agents of a workflow share a few schemas. */
const compiled = new Map<string, Promise<Validate>>();
const MAX_COMPILED = 100;

/** Rejects with a `UsageError` if the schema itself is wrong. */
export function validatorOf(schema: JsonSchema): Promise<Validate> {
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

export function jsonSchemaOf(given: ResultSchema): JsonSchema {
  try {
    return JSON.parse(JSON.stringify(given instanceof z.ZodType ? z.toJSONSchema(given, { io: "input" }) : given));
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

export const ResultSchema = z.custom<ResultSchema>(
  (value) => value instanceof z.ZodType || z.record(z.string(), z.unknown()).safeParse(value).success,
  "it must be a JSON Schema object or a zod type",
);
