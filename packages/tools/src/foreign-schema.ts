import { hashOf } from "@troupe/workspace";
import { isObject, type Json, listOr, objectOr } from "./mend/schema.ts";

const LEGAL_KEY = /^[\w.-]{1,64}$/;
const COMBINATORS = ["allOf", "anyOf", "oneOf"];
const HOLDS_SCHEMAS = [...COMBINATORS, "items", "prefixItems", "additionalProperties", "not", "if", "then", "else"];
const HOLDS_SCHEMAS_BY_NAME = ["$defs", "definitions", "patternProperties"];

const mapEntries = (value: unknown, change: (key: string, value: unknown) => [string, unknown]): Json =>
  Object.fromEntries(Object.entries(objectOr(value)).map(([key, inner]) => change(key, inner)));

export interface RepairedSchema {
  parameters: Json;
  /** Gives arguments that follow `parameters` the keys of the original schema. */
  restore(args: Json): Json;
}

/** Makes someone else's JSON Schema one that providers accept: a single one that they refuse fails every request. */
export function repairSchema(schema: unknown): RepairedSchema {
  const originals = new Map<string, string>();
  const rename = (key: string): string => {
    if (LEGAL_KEY.test(key)) return key;
    const legal = `${key.replace(/[^\w.-]/g, "_").slice(0, 56)}_${hashOf(key).slice(0, 6)}`;
    originals.set(legal, key);
    return legal;
  };
  const restoreValue = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(restoreValue);
    return isObject(value) ? restore(value) : value;
  };
  const restore = (args: Json): Json =>
    mapEntries(args, (key, value) => [originals.get(key) ?? key, restoreValue(value)]);
  return { parameters: repair(plainObject(objectOr(schema)), rename), restore };
}

/** The top level must be an object and no combination, so the properties of all branches are offered together. */
function plainObject(schema: Json): Json {
  const { $schema, $ref, allOf, anyOf, oneOf, not, enum: values, ...rest } = schema;
  const resolved = (branch: unknown): Json => {
    const [, group = "", name = ""] = /^#\/([^/]+)\/([^/]+)$/.exec(`${objectOr(branch).$ref}`) ?? [];
    return objectOr(objectOr(schema[group])[name] ?? branch);
  };
  const always = [{ $ref }, ...listOr(allOf)].map(resolved).concat(rest);
  const branches = [...listOr(anyOf), ...listOr(oneOf)].map(resolved).concat(always);
  const choices = new Map<string, Map<string, unknown>>();
  for (const [key, choice] of branches.flatMap(({ properties }) => Object.entries(objectOr(properties)))) {
    choices.set(key, (choices.get(key) ?? new Map()).set(JSON.stringify(choice), choice));
  }
  const either = ([first, ...others]: Iterable<unknown>) => (others.length > 0 ? { anyOf: [first, ...others] } : first);
  const properties = Object.fromEntries([...choices].map(([key, distinct]) => [key, either(distinct.values())]));
  return { ...rest, type: "object", properties, required: always.flatMap(({ required }) => listOr(required)) };
}

function repair(schema: Json, rename: (key: string) => string): Json {
  const inner = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(inner);
    return isObject(value) ? repair(value, rename) : value;
  };
  const { required, ...repaired } = mapEntries(schema, (keyword, value) => {
    if (HOLDS_SCHEMAS.includes(keyword)) return [keyword, inner(value)];
    if (HOLDS_SCHEMAS_BY_NAME.includes(keyword)) return [keyword, mapEntries(value, (key, one) => [key, inner(one)])];
    if (keyword !== "properties") return [keyword, value];
    return [keyword, mapEntries(value, (key, one) => [rename(key), inner(objectOr(one))])];
  });
  const types = [schema.type].flat();
  if (types.includes("object")) repaired.properties ??= {};
  if (types.includes("array")) repaired.items ??= {};
  const keys = listOr(required).filter((key) => typeof key === "string" && key in objectOr(schema.properties));
  return keys.length > 0 ? { ...repaired, required: [...new Set(keys.map(String))].map(rename) } : repaired;
}
