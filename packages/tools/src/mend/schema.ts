export type Json = Record<string, unknown>;

export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const objectOr = (value: unknown): Json => (isObject(value) ? value : {});
export const listOr = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** The plain schemas of which a value must fit one, with references followed and `allOf` merged. */
export function alternativesOf(given: unknown, root: Json, followed: readonly string[] = []): Json[] {
  const { $ref, allOf, anyOf, oneOf, ...own } = objectOr(given);
  const expand = (schema: unknown) => alternativesOf(schema, root, followed);
  const parts = [...listOr(allOf).map(expand), listOr(anyOf).flatMap(expand), listOr(oneOf).flatMap(expand)];
  if (typeof $ref === "string" && !followed.includes($ref)) {
    const steps = $ref.split("/").slice(1);
    const target = steps.reduce<unknown>((schema, step) => objectOr(schema)[step], $ref.startsWith("#") ? root : {});
    parts.push(alternativesOf(target, root, [...followed, $ref]));
  }
  return parts
    .filter((part) => part.length > 0)
    .reduce((all, part) => all.flatMap((a) => part.map((b) => merged(a, b))), [own]);
}

function merged(a: Json, b: Json): Json {
  if (!a.properties || !b.properties) return { ...a, ...b };
  const properties = { ...objectOr(a.properties), ...objectOr(b.properties) };
  return { ...a, ...b, properties, required: [...listOr(a.required), ...listOr(b.required)] };
}

/** Whether the value has a type that the schema allows. Nothing else about it is checked. */
export function hasTypeOf(value: unknown, schema: Json): boolean {
  const values = "const" in schema ? [schema.const] : listOr(schema.enum);
  const types = schema.type === undefined ? values.map(typeOf) : [schema.type].flat();
  if (types.length === 0 || types.includes(typeOf(value))) return true;
  return (value === null && schema.nullable === true) || (Number.isInteger(value) && types.includes("integer"));
}

const typeOf = (value: unknown): string => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
