import type { Rule } from "./rules.ts";

/** A quarter of the window, at three characters a token. */
const CHARS_PER_WINDOW_TOKEN = 0.75;

/**
 * The rules as far as a model has room for them, each cut at a line, and a warning for each that is cut. Each mode's
 * own have as much room as the shared ones.
 */
export function fitRules(rules: readonly Rule[], contextWindow: number): { rules: Rule[]; warnings: string[] } {
  const limit = Math.floor(contextWindow * CHARS_PER_WINDOW_TOKEN);
  const why = `with this model's context window, rules may take ${limit} characters`;
  const used = new Map<string | undefined, number>();
  const warnings: string[] = [];
  const fitted = rules.map((rule) => {
    const { file, text, mode } = rule;
    const room = limit - (used.get(mode) ?? 0);
    const kept = text.length <= room ? text : text.slice(0, text.lastIndexOf("\n", room - 1) + 1);
    used.set(mode, limit - room + kept.length);
    if (kept === text) return rule;
    warnings.push(`${file} is cut short in the prompt: ${why}.`);
    return { ...rule, text: `${kept}[Cut short. The rest is in the file.]` };
  });
  return { rules: fitted, warnings };
}
