// Loaded only when a task has a schema, since Ajv is large.
import type { JsonSchema } from "@troupe/protocol";
import { Ajv, type ErrorObject } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";

/** Gives each way in which a value misfits, with its place. */
export type Validate = (value: unknown) => string[];

const LATEST = "json-schema.org/draft/2020-12/schema";
const DRAFTS = new Map([
  ["json-schema.org/draft-07/schema", Ajv],
  ["json-schema.org/draft/2019-09/schema", Ajv2019],
  [LATEST, Ajv2020],
]);

/** Throws if the schema is wrong. `$async` is left out, since it would have Ajv answer with a promise. */
export function compileSchema({ $schema = LATEST, $async, ...schema }: JsonSchema): Validate {
  const Draft = DRAFTS.get(String($schema).replace(/^https?:\/\/|#$/g, ""));
  if (!Draft) throw new Error("/$schema must name draft-07, 2019-09 or 2020-12");
  // Not strict, since the standard has unknown keywords and formats ignored.
  const ajv = new Draft({ strict: false, strictNumbers: true, allErrors: true, ownProperties: true, logger: false });
  formats.default(ajv);
  const [fault] = ajv.validateSchema(schema) ? [] : (ajv.errors ?? []);
  if (fault) throw new Error(describe("", fault));
  const fits = ajv.compile(schema);
  return (value) => (fits(value) ? [] : (fits.errors ?? []).map((error) => describe("result", error)));
}

function describe(root: string, { instancePath, message, params }: ErrorObject): string {
  // Ajv's messages leave these out.
  const detail = params.allowedValues ?? params.allowedValue ?? params.additionalProperty ?? params.unevaluatedProperty;
  return `${root}${instancePath} ${message}${detail === undefined ? "" : `: ${JSON.stringify(detail)}`}`;
}
