import type { PatchView } from "./wire.ts";

const MOST_BYTES = 2 * 2 ** 20;

/** For reading, not for applying: bytes that are no UTF-8 are replaced. */
export const patchView = (patch: Uint8Array): PatchView => ({
  // As a stream, the decoder holds back a character that the limit splits.
  patch: new TextDecoder().decode(patch.subarray(0, MOST_BYTES), { stream: true }),
  cut: patch.length > MOST_BYTES,
});
