import { encodeText } from "@troupe/workspace";
import type { Place } from "./places.ts";
import { assertNoSlip } from "./slips.ts";
import { TextFile } from "./text-file.ts";

/** A file's bytes with whole new content. With `verbatim`, content that looks like a slip is taken too. */
export function rewrite({ encoding }: Place, before: Buffer | null, content: string, verbatim = false): Buffer {
  const file = before && TextFile.from(before, encoding);
  if (!verbatim) assertNoSlip(file?.text ?? "", content, "write_to_file");
  return file ? file.overwrite(content) : encodeText(content, Buffer.alloc(0), encoding);
}
