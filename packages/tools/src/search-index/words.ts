const MAX_QUERY_WORDS = 40;

const FILLER = new Set(
  "a an and are be by code do does for from how i in is it of on or that the this to we what when where which with".split(
    " ",
  ),
);

/** Scripts that put no spaces between words, so that each character has to count as one. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;
const WORD = /[\p{L}\p{M}\p{N}]+/gu;
const HUMPED_WORD = /\b\w*(?:[a-z\d][A-Z]|[A-Z]{2}[a-z])\w*/g;
const HUMP = /(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g;

/** Sets words apart where SQLite would not. `parseHTTPHeader` counts both whole and as `parse HTTP Header`. */
export const spelledOut = (text: string): string =>
  text.replace(UNSPACED, " $& ").replace(HUMPED_WORD, (word) => `${word} ${word.replace(HUMP, " ")}`);

/** The words of a query that carry meaning, in lower case. */
export function tellingWords(query: string): string[] {
  const words = [...new Set(spelledOut(query).toLowerCase().match(WORD))];
  const telling = words.filter((word) => !FILLER.has(word));
  return (telling.length > 0 ? telling : words).slice(0, MAX_QUERY_WORDS);
}

/** An FTS5 query for any of them. Each is quoted, so none can be an operator. */
export const anyWordOf = (query: string): string =>
  tellingWords(query)
    .map((word) => `"${word}"`)
    .join(" OR ");
