import type { Policy } from "@troupe/protocol";
import { pathMatcher, pathWithin } from "@troupe/workspace";
import type { Place, Territory } from "../files/places.ts";

/** Tests absolute paths against one kind of rules. A folder's path ends in `/`. */
export function ruleOf(
  policy: Policy,
  kind: "ignore" | "protect" | "readOnly",
  territory: Territory,
): (path: string) => boolean {
  const { root, originals, scratch } = territory;
  const inWorkspace = pathMatcher(policy[kind] ?? "");
  const scopes = [
    ...[root, ...originals].map((folder) => ({ folder, matches: inWorkspace })),
    ...(policy.above ?? []).map((rules) => ({ folder: rules.folder, matches: pathMatcher(rules[kind] ?? "") })),
  ];
  return (path) => {
    if (pathWithin(scratch, path) !== undefined) return false;
    for (const { folder, matches } of scopes) {
      const relative = pathWithin(folder, path);
      if (relative !== undefined) return matches(path.endsWith("/") ? `${relative}/` : relative);
    }
    return false;
  };
}

export const asksToRead = (policy: Policy, territory: Territory): ((path: string) => boolean) =>
  ruleOf({ ...policy, ignore: policy.askToRead ?? "", above: [] }, "ignore", territory);

/** A rule holds for a link's name as well as for its target. */
export const covers = (rule: (path: string) => boolean, { absolute, named, type }: Place): boolean =>
  [...new Set([absolute, named])].some((path) => rule(type === "folder" ? `${path}/` : path));
