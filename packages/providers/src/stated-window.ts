/** How servers name their window when a prompt does not fit. */
const PATTERNS = [
  /context (?:length|size|window)(?: is| of)?(?: only)? \(?([\d,]+)/i,
  /maximum (?:prompt|allowed input) length (?:is|of) ([\d,]+)/i,
  /(?:> |model with )([\d,]+) maximum/i,
  /maximum number of tokens allowed \(?([\d,]+)/i,
  /(?:exceeds the limit of|model token limit:) ([\d,]+)/i,
  /input length should be \[\d+, ?(\d+)/i,
  /n_ctx"?: ?(\d+)/,
];
/** A smaller number counts something else. */
const SMALLEST_WINDOW = 512;

export const windowStatedIn = (complaint: string): number | undefined =>
  PATTERNS.map((pattern) => Number(pattern.exec(complaint)?.[1]?.replaceAll(",", ""))).find(
    (tokens) => Number.isSafeInteger(tokens) && tokens >= SMALLEST_WINDOW,
  );
