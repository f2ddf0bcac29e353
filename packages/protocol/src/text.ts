// A string counts UTF-16 units, and an emoji or a rare Chinese character takes two. Half of one shows as garbage, and
// some providers refuse a request that holds it, so text is cut with these functions and not with `slice`.

const splitsCharacter = (text: string, index: number): boolean => (text.codePointAt(index - 1) ?? 0) > 0xffff;

/** The start of `text`: at most `limit` units, and never half a character. */
export const firstChars = (text: string, limit: number): string =>
  text.slice(0, Math.max(splitsCharacter(text, limit) ? limit - 1 : limit, 0));

/** The end of `text`: at most `limit` units, and never half a character. */
export function lastChars(text: string, limit: number): string {
  const start = Math.max(text.length - limit, 0);
  return text.slice(splitsCharacter(text, start) ? start + 1 : start);
}

/** The start of `text`, and then `mark` if any of it was left out. */
export const clip = (text: string, limit: number, mark = "…"): string =>
  text.length <= limit ? text : firstChars(text, limit) + mark;

/** The words of a search. */
export const wordsOf = (search: string): string[] => search.toLowerCase().split(/\s+/).filter(Boolean);

export function matchesAll(text: string, words: readonly string[]): boolean {
  const lower = text.toLowerCase();
  return words.every((word) => lower.includes(word));
}
