export const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

/** Keeps a name with a line break in it from passing for two items of a list. */
export const escapeLineBreaks = (item: string): string => (/[\r\n]/.test(item) ? JSON.stringify(item) : item);

/** The leading lines that fit in `limit` bytes. */
export function linesThatFit(lines: readonly string[], limit: number): string[] {
  let bytes = 0;
  const end = lines.findIndex((line) => {
    bytes += Buffer.byteLength(line) + 1;
    return bytes > limit;
  });
  return lines.slice(0, end < 0 ? lines.length : end);
}

export const escapeEnd = (tag: string, body: string): string => body.replaceAll(`</${tag}>`, `<\\/${tag}>`);

/** `body` in a tag that nothing in it can close. */
export function tagged(tag: string, body: string, attributes: Record<string, string> = {}): string {
  const pairs = Object.entries(attributes).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  return `<${tag}${pairs.join("")}>\n${escapeEnd(tag, body)}\n</${tag}>`;
}
