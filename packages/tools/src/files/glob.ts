import { posix } from "node:path";
import picomatch from "picomatch";

export interface GlobFilter {
  /** For ripgrep, so that it opens few other files. */
  flags: string[];
  /** Takes a file's path from the workspace, and from the folder that is looked in. Either may match. */
  admits(...paths: string[]): boolean;
}

/** A glob with no folder in it matches names at any depth. One that starts with `!` leaves its matches out. */
export function globFilter(pattern: string): GlobFilter {
  const glob = pattern.replace(/^\.\//, "").replace(/(?<!^!.*)\/$/, "/**");
  if (glob.startsWith("!")) return { flags: [`--glob=${glob}`], admits: () => true };
  const matches = picomatch(glob.includes("/") ? glob : `**/${glob}`, { dot: true });
  // ripgrep's `--glob` would override `.gitignore`. A file type does not, but sees only names.
  const name = /\{[^}]*\/|:/.test(glob) ? "*" : posix.basename(glob);
  return {
    flags: [`--type-add=wanted:${name}`, "--type=wanted"],
    admits: (...paths) => paths.some((path) => matches(posix.normalize(path))),
  };
}
