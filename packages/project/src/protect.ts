import { pathWithin } from "@troupe/workspace";
import { CONVENTIONS } from "./conventions.ts";

/** A tool's folder is protected whole, as it also holds the scripts that its files start. */
const topsOfConventions = CONVENTIONS.flatMap(({ paths, perMode }) =>
  paths
    .filter((path) => !path.startsWith("~/"))
    .map((path) => (perMode && !path.includes("/") ? `${path}*` : path.replace(/\/.*/, ""))),
);

/** Whatever starts a program or instructs a later task. Each matches a file or folder at any depth. */
export const PROTECTED = [
  ...new Set([".git", ".vscode", "*.code-workspace", ".rooignore", ".rooprotected", ...topsOfConventions]),
];

/** In gitignore syntax: those of `paths` that lie in the workspace. */
export function patternsFor(root: string, paths: Iterable<string>): string[] {
  const inside = [...new Set(paths)].flatMap((path) => pathWithin(root, path) || []);
  return inside.map((path) => `/${path.replace(/[\\*?[\] ]/g, "\\$&").replace(/\n/g, "?")}`);
}
