import { readFileSync } from "node:fs";
import { join } from "node:path";
import { entryOf } from "../presets.ts";
import { SHIPPED } from "./shipped.ts";
import { Table } from "./table.ts";

export const tableFile = (home: string, provider: string): string => join(home, "models", `${provider}.json`);

function refreshed(home: string, provider: string): Table | undefined {
  try {
    return Table.parse(JSON.parse(readFileSync(tableFile(home, provider), "utf8")));
  } catch {
    // It is only a copy of a download. Without a sound one, the shipped table holds.
    return undefined;
  }
}

/** The table that ships with Troupe, or the one that a refresh left under `home`, whichever is newer. */
export function loadTable(provider: string, home: string | undefined): Table | undefined {
  const shipped = entryOf(SHIPPED, provider)?.();
  if (!shipped || home === undefined) return shipped;
  const saved = refreshed(home, provider);
  return saved && saved.date >= shipped.date ? saved : shipped;
}
