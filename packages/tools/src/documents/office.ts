import { unzipSync, zipSync } from "fflate";
import mammoth from "mammoth";
import readWorkbook from "read-excel-file/universal";

const MAX_XML_MB = 30;
/** A paragraph is one line, and `read_file` would cut a very long one. */
const PIECE_OF_LINE = /.{1,900}(?: |$)|.{900}/gmu;

export async function docxText(bytes: Uint8Array): Promise<string> {
  const { value } = await mammoth.extractRawText({ buffer: Buffer.from(xmlOnly(bytes)) });
  return (value.match(PIECE_OF_LINE) ?? []).map((line) => line.trimEnd()).join("\n");
}

/** A line for each row that has content, with tabs between its cells. A formula shows its last saved value. */
export async function xlsxText(bytes: Uint8Array): Promise<string> {
  const sheets = await readWorkbook(new Blob([xmlOnly(bytes)]));
  const rowText = (cells: readonly unknown[]) => cells.map(cellText).join("\t").trimEnd();
  return sheets
    .flatMap(({ sheet, data }) => [
      `[Sheet ${sheet}]`,
      ...data.map(rowText).flatMap((text, index) => (text === "" ? [] : [`Row ${index + 1}:\t${text}`])),
    ])
    .join("\n");
}

function cellText(value: unknown): string {
  if (value instanceof Date) return value.toISOString().replace(/(T00:00:00)?\.000Z$/, "");
  const text = String(value ?? "");
  return /[\t\r\n]/.test(text) ? JSON.stringify(text) : text;
}

/** The same archive without its media, and known to unpack to a bounded size. */
function xmlOnly(archive: Uint8Array): Uint8Array {
  if (archive[0] !== 0x50 || archive[1] !== 0x4b) {
    throw new Error("it is no ZIP archive, so it is damaged, has a password or is in an older format");
  }
  let bytes = 0;
  const parts = unzipSync(archive, {
    filter({ name, originalSize }) {
      if (!/\.(xml|rels)$/i.test(name)) return false;
      bytes += originalSize;
      if (bytes > MAX_XML_MB * 2 ** 20) throw new Error(`it unpacks to more than ${MAX_XML_MB} MB`);
      return true;
    },
  });
  return zipSync(parts, { level: 0 });
}
