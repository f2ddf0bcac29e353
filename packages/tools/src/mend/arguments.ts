import { alternativesOf, hasTypeOf, isObject, type Json, listOr, objectOr } from "./schema.ts";

export interface MendOptions {
  /** An object whose schema is silent about other keys takes them, as in JSON Schema. Zod would drop them. */
  open?: boolean;
  /** Strings go into files, where the JSON text of a list or object is seldom what was meant. */
  exactText?: boolean;
}

export interface Mended {
  args: Json;
  /** Parameters that the schema does not take, each with those that it takes in that place. */
  unknown: { path: string; known: string[] }[];
}

/** What other agents' tools call the same parameter, in lower case and without `_` or `-`. */
const SYNONYMS = [
  ["path", "filepath"],
  ["cwd", "workdir", "workingdir", "workingdirectory"],
  ["command", "cmd"],
  ["regex", "pattern", "query"],
  ["oldstring", "oldstr"],
  ["newstring", "newstr"],
];

const folded = (key: string): string => key.toLowerCase().replace(/[_-]/g, "");
const synonymsOf = (key: string) => SYNONYMS.find((group) => group.includes(folded(key)));

/** Mends what has only one reading under the schema, and leaves the rest as it is for validation to refuse. */
export function mendArguments(args: Json, root: Json, { open, exactText }: MendOptions = {}): Mended {
  const unknown: Mended["unknown"] = [];

  function mend(given: unknown, schema: unknown, path: string[]): unknown {
    const alternatives = alternativesOf(schema, root);
    const fitting = (value: unknown) => alternatives.filter((one) => hasTypeOf(value, one));
    const readings = [given];
    if (fitting(given).length === 0) {
      if (typeof given === "string") readings.push(...parsed(given));
      // Paths and commands, which are among the synonyms, are never JSON.
      else if (!exactText && !synonymsOf(path.at(-1) ?? "")) readings.push(...asText(given, alternatives));
    }
    const value = readings.find((reading) => fitting(reading).length > 0) ?? given;

    const shapes = fitting(value);
    if (shapes.length === 0) return value;
    if (isObject(value)) return mendObject(value, variantsFor(value, shapes), path);
    if (!Array.isArray(value)) return value;
    return value.map((item, index) => {
      const anyOf = shapes.map(({ prefixItems, items }) => listOr(prefixItems ?? items)[index] ?? items);
      return mend(item, { anyOf }, [...path, String(index)]);
    });
  }

  function mendObject(object: Json, shapes: Json[], path: string[]): Json {
    const known = [...new Set(shapes.flatMap(({ properties }) => Object.keys(objectOr(properties))))];
    const isRequired = (key: string) => shapes.some(({ required }) => listOr(required).includes(key));
    const mended = new Map<string, unknown>();

    for (const [given, value] of Object.entries(object)) {
      let key = given;
      const meant = known.includes(given) ? undefined : keyMeantBy(given, known);
      // Where a schema expressly takes other keys, a synonym may be a key of its own.
      if (meant && (isRequired(meant) || shapes.every((shape) => !shape.additionalProperties))) {
        const other = mended.get(meant) ?? object[meant] ?? null;
        if (other === value) continue;
        if (other === null) key = meant;
      }
      const anyOf = shapes.flatMap((shape) => schemasOf(key, shape, open));
      // Models send these for a parameter that they mean to leave out.
      const isBlank = value === null || (known.includes(key) && (value === "" || value === "null"));
      const isLeftOut = isBlank && !takes(value, anyOf);
      if (isLeftOut || (value === null && mended.has(key))) continue;
      if (anyOf.length === 0) unknown.push({ path: [...path, key].join("."), known });
      mended.set(key, mend(value, { anyOf }, [...path, key]));
    }
    return Object.fromEntries(mended);
  }

  const takes = (value: unknown, schemas: unknown[]): boolean =>
    schemas.some((schema) => alternativesOf(schema, root).some((one) => hasTypeOf(value, one)));

  return { args: objectOr(mend(args, root, [])), unknown };
}

function keyMeantBy(key: string, known: readonly string[]): string | undefined {
  const spellings = synonymsOf(key) ?? [folded(key)];
  const [meant, rival] = known.filter((one) => spellings.includes(folded(one)));
  return rival === undefined ? meant : undefined;
}

/** What an object's schema says of one key; nothing if it does not take the key. */
function schemasOf(
  key: string,
  { properties, patternProperties, additionalProperties }: Json,
  open = false,
): unknown[] {
  if (Object.hasOwn(objectOr(properties), key)) return [objectOr(properties)[key]];
  // A pattern is the tool's to check: it is someone else's regex, in any dialect.
  if (patternProperties) return [{}];
  const others = additionalProperties ?? (open || properties === undefined);
  return others === false ? [] : [others];
}

/** Of a union of objects, those that the object's tag does not rule out. */
function variantsFor(object: Json, shapes: Json[]): Json[] {
  const tagged = shapes.filter(({ properties }) =>
    Object.entries(objectOr(properties)).every(
      ([key, schema]) => !(key in object && "const" in objectOr(schema)) || objectOr(schema).const === object[key],
    ),
  );
  return tagged.length > 0 ? tagged : shapes;
}

/** The value that a string spells, if it spells one without loss. */
export function parsed(text: string): unknown[] {
  try {
    return [
      JSON.parse(
        text.replace(/^(True|False)$/, (word) => word.toLowerCase()),
        exactNumbers,
      ),
    ];
  } catch {
    return [];
  }
}

function exactNumbers(_: string, value: unknown): unknown {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) throw new RangeError("Digits are lost");
  return value;
}

/** The JSON text of a list or object. A list of strings could also be lines or words, unless the schema asks for JSON. */
function asText(value: unknown, alternatives: readonly Json[]): string[] {
  if (value === null || typeof value !== "object") return [];
  const isStrings = Array.isArray(value) && value.every((item) => typeof item === "string");
  const wantsJson = alternatives.some((one) => /\bjson\b/i.test(`${one.description} ${one.contentMediaType}`));
  return isStrings && !wantsJson ? [] : [JSON.stringify(value)];
}
