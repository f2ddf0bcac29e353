import { isDeepStrictEqual } from "node:util";
import { isRecord } from "./document.ts";

/** Sets the value at `keys`; `undefined` removes it. */
export interface Edit {
  keys: readonly (string | number)[];
  value: unknown;
}

export const childOf = (parent: unknown, key: string | number): unknown =>
  (isRecord(parent) || Array.isArray(parent)) && Object.hasOwn(parent, key) ? Reflect.get(parent, key) : undefined;

export function setIn(parent: unknown, { keys: [key = "", ...rest], value }: Edit): void {
  const child = rest.length > 0 ? (childOf(parent, key) ?? {}) : value;
  if (child === undefined) Reflect.deleteProperty(Object(parent), key);
  else Reflect.set(Object(parent), key, child);
  if (rest.length > 0) setIn(child, { keys: rest, value });
}

/** For each item of a list, its index in the list that replaces it, or `undefined` if it is gone. */
export function matchItems(before: readonly unknown[], after: readonly unknown[]): (number | undefined)[] {
  const taken = new Set<number>();
  return Array.from(before, (item) => {
    const index = after.findIndex((other, n) => !taken.has(n) && isDeepStrictEqual(item, other));
    taken.add(index);
    return index < 0 ? undefined : index;
  });
}
