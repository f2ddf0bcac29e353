/** Longer text is a program's output, and no sentence of Troupe's. */
const LONGEST_CHARS = 4000;

function patternOf(template: string): RegExp {
  const literal = template.replace(/[$()*+.?[\\\]^|]/g, "\\$&");
  // With nothing before it, a value is one word. With nothing after it, it is the rest of the line.
  return new RegExp(
    literal
      .replace(/\\\.$/, "$&(?!\\w)")
      .replace(/^\{\}/, "(?<!\\S)(\\S+)")
      .replace(/\{\}$/, "(.+)")
      .replaceAll("{}", "(.+?)"),
    "g",
  );
}

/**
 * The runtime speaks English, to models and journals as well as to people. This rewrites the sentences that it knows,
 * and leaves all else. In a sentence `{}` stands for a value, which its translation has as `$1`, `$2` and so on.
 */
export function translator(sentences: Record<string, string>): (text: string) => string {
  const rules = Object.entries(sentences).map(([english, other]) => [patternOf(english), other] as const);
  return (text) =>
    text.length > LONGEST_CHARS ? text : rules.reduce((done, [pattern, other]) => done.replace(pattern, other), text);
}
