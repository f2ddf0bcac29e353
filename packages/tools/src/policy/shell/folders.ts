import { resolve } from "node:path";
import { pathWithin, resolveLinks } from "@troupe/workspace";
import type { Territory } from "../../files/places.ts";
import type { Command, Script } from "./script.ts";

const MAX_FOLDERS = 64;
const CHANGES_FOLDER = new Set(["cd", "pushd", "popd"]);
/** `-` is an option or the last folder, and bash may take a `..` after a link in either of two ways. */
const UNPREDICTABLE = /^$|^-|[^./][^/]*\/(.*\/)?\.\.(\/|$)|\.{3}/;

export const changesFolder = ({ words }: Command): boolean => CHANGES_FOLDER.has(words[0]?.text ?? "");

/**
 * Every folder that a part of the script may run in, given that any `cd` may fail or be skipped.
 * `undefined` if one of them is not known, or lies outside the workspace and the scratch folder.
 */
export async function foldersOf(script: Script, cwd: string, territory: Territory): Promise<string[] | undefined> {
  const all = new Set([cwd]);
  let latest = [cwd];
  for (const { words, flow } of script.commands.filter(changesFolder)) {
    const [name, target, ...more] = words;
    if (name?.text !== "cd" || !target?.literal || more.length > 0) return undefined;
    if (flow === "repeated" || UNPREDICTABLE.test(target.text)) return undefined;
    const named = (flow === "chained" ? latest : [...all]).map((from) => resolve(from, target.text));
    const real = await Promise.all(named.map((path) => resolveLinks(path))).catch(() => undefined);
    if (!real?.every((path) => isInside(path, territory))) return undefined;
    latest = [...new Set([...named, ...real])];
    for (const folder of latest) all.add(folder);
    if (all.size > MAX_FOLDERS) return undefined;
  }
  return [...all];
}

const isInside = (path: string, { root, scratch }: Territory): boolean =>
  [root, scratch].some((folder) => pathWithin(folder, path) !== undefined);
