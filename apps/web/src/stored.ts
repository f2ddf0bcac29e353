// What a person has typed or chosen and not yet sent. It lasts as long as the browser's tab, whatever leaves the view.
import { useSyncExternalStore } from "react";
import type * as z from "zod";

const values = new Map<string, unknown>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function stored<Value>(key: string, schema: z.ZodType<Value>): Value | undefined {
  if (!values.has(key)) {
    try {
      values.set(key, schema.parse(JSON.parse(sessionStorage.getItem(`troupe ${key}`) ?? "")));
    } catch {
      values.set(key, undefined);
    }
  }
  return values.get(key) as Value | undefined;
}

/** `undefined` forgets it. */
export function store(key: string, value: unknown): void {
  values.set(key, value);
  for (const listener of listeners) listener();
  try {
    sessionStorage.removeItem(`troupe ${key}`);
    if (value !== undefined) sessionStorage.setItem(`troupe ${key}`, JSON.stringify(value));
  } catch {
    // A frame may be allowed no storage, and images may not fit. The value then lasts until a reload.
  }
}

/** As `useState`, shared by all who name the same key. */
export function useStored<Value>(
  key: string,
  schema: z.ZodType<Value>,
): [Value | undefined, (value: Value | undefined) => void] {
  return [useSyncExternalStore(subscribe, () => stored(key, schema)), (value) => store(key, value)];
}
