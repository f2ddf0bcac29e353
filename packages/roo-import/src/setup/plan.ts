import type { KeyFile, UserFile } from "@troupe/project/config-files";

/** The user's files as an import would leave them, and what to say about it. */
export interface Plan {
  settings: UserFile;
  keys: KeyFile;
  modes: UserFile;
  servers: UserFile;
  added: string[];
  /** What was not carried over, and why. */
  skipped: string[];
}

export function offer(plan: Plan, file: UserFile, keys: string[], value: unknown, what: string): void {
  const verdict = file.add(keys, value);
  if (verdict === "added") plan.added.push(what);
  if (verdict === "taken") plan.skipped.push(`${what}: yours is kept`);
}

/** The names of the fields that say something and are not among `known`. Never their values, which may be secrets. */
export const otherFields = (fields: object, known: readonly (string | undefined)[]): string[] =>
  Object.entries(fields)
    .filter(([, value]) => (typeof value === "object" ? Object.keys(value ?? {}).length > 0 : value))
    .flatMap(([name]) => (known.includes(name) ? [] : name));
