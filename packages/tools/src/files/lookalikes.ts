import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ToolError } from "../outcome.ts";
import { locate, type Place, type Territory } from "./places.ts";

/** Models cannot tell these apart: macOS, for one, puts a narrow no-break space in the name of a screenshot. */
const plain = (name: string): string => name.normalize().replace(/\p{Zs}/gu, " ");

/** An absolute path, with each name that is missing replaced by those that differ only in Unicode form or kind of space. */
function spellingsOf(path: string): string[] {
  const [folder, name] = [dirname(path), basename(path)];
  if (folder === path) return [path];
  return spellingsOf(folder).flatMap((parent) => {
    const names = hasLookalikes(name) ? entriesOf(parent).filter((entry) => plain(entry) === plain(name)) : [];
    return (names.length === 0 || names.includes(name) ? [name] : names).map((one) => join(parent, one));
  });
}

const hasLookalikes = (name: string): boolean => /[^!-~]/.test(name);

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** Where a path leads or, if nothing is there, where its lookalikes do. A new file goes into a lookalike folder. */
export async function placesMeantBy(path: string, territory: Territory): Promise<[Place, ...Place[]]> {
  const place = await locate(path, territory);
  if (place.type !== "missing" || !hasLookalikes(path)) return [place];
  const places = await Promise.all(spellingsOf(place.named).map((spelling) => locate(spelling, territory)));
  const existing = places.filter(({ type }) => type !== "missing");
  const [first = place, ...others] = existing.length > 0 ? existing : places;
  // Outside the workspace, what a folder holds is not told without an approval.
  return others.length > 0 && place.zone === "outside" ? [place] : [first, ...others];
}

/** With escapes, so that the differences show. */
const spelledOut = ({ path }: Place): string =>
  JSON.stringify(path).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const ambiguity = (path: string, places: readonly Place[]): ToolError =>
  new ToolError(`${path} does not exist, but these look like it: ${places.map(spelledOut).join(", ")}. Choose one.`);
