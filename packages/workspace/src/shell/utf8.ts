/** The most bytes that one character takes in UTF-8. */
export const MAX_CHARACTER_BYTES = 4;

const isContinuation = (byte = 0): boolean => (byte & 0xc0) === 0x80;

/** How many of the first bytes belong to a character that began before them. */
export function leftoverBytes(bytes: Uint8Array): number {
  let count = 0;
  while (count < MAX_CHARACTER_BYTES - 1 && isContinuation(bytes[count])) count++;
  return count;
}

/** `bytes` without a last character that is incomplete. */
export function wholeCharacters(bytes: Buffer): Buffer {
  const end = bytes.subarray(1 - MAX_CHARACTER_BYTES);
  const first = end.findLastIndex((byte) => !isContinuation(byte));
  // The leading ones of a character's first byte count its bytes.
  const needed = Math.clz32(~((end[first] ?? 0) << 24));
  const present = end.length - first;
  return present < needed && needed <= MAX_CHARACTER_BYTES ? bytes.subarray(0, -present) : bytes;
}
