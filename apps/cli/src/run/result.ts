import { type JsonSchema, UsageError } from "@troupe/protocol";
import { type Command, Option } from "commander";
import { nonEmpty } from "../parsers.ts";
import { readText } from "./message.ts";

export interface ResultFlags {
  outputSchema?: string;
  verify?: string;
}

export const schemaOption = (whose: string): Option =>
  new Option("--output-schema <file>", `a JSON Schema that ${whose} result must fit`).argParser(nonEmpty);

export const addResultOptions = (command: Command): Command =>
  command
    .addOption(schemaOption("the"))
    .option("--verify <command>", "must pass before the task is complete; a failure goes back to it", nonEmpty);

export async function readSchema(path: string | undefined): Promise<JsonSchema | undefined> {
  if (path === undefined) return undefined;
  const [text, { parse, printParseErrorCode }] = await Promise.all([readText(path), import("jsonc-parser")]);
  const errors: import("jsonc-parser").ParseError[] = [];
  const schema = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return schema;
  const before = text.slice(0, first.offset).split("\n");
  const place = `line ${before.length}, column ${(before.at(-1)?.length ?? 0) + 1}`;
  const fault = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  throw new UsageError(`${path}: ${place}: ${fault.toLowerCase()}.`);
}
