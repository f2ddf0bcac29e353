// Rules in gitignore syntax, rewritten so that they mean the same from a subfolder.
import ignore from "ignore";
import { pathMatcher } from "./paths.ts";

/** What each rule means inside the subfolder `name`. Rules that cover the subfolder itself are not considered. */
export function rulesInside(rules: readonly string[], name: string, options: { ignorecase: boolean }): string[] {
  return rules.flatMap((rule) => {
    const [, negation, first, rest] = /^(!|(?!!))\/?([^/]+)\/(.+)$/.exec(rule.trimEnd()) ?? [];
    if (rule.startsWith("#")) return [];
    if (!first) return /^!?\/(?!\*\*\/?\s*$)/.test(rule) ? [] : [rule];
    if (first === "**") return [rule, ...rulesInside([`${negation}/${rest}`], name, options)];
    const matches = ignore({ ...options, allowRelativePaths: true })
      .add(`/${first}`)
      .ignores(name);
    return matches ? [`${negation}/${rest}`] : [];
  });
}

/**
 * The rules for `pathMatcher` inside the subfolder `name`: a folder's own, then the subfolder's, which win.
 * As in git, nothing is let out of a folder that is covered as a whole.
 */
export function rulesForSubfolder(rules: string, name: string, own = ""): string {
  if (pathMatcher(rules)(`${name}/`)) return "*";
  const inherited = rulesInside(rules.normalize().split("\n"), name.normalize(), { ignorecase: true });
  return [...inherited, own].filter(Boolean).join("\n");
}
