import { parentPort, workerData } from "node:worker_threads";
import type { Source } from "./extract.ts";

const READERS: Record<Source["format"], (bytes: Uint8Array, url: string) => Promise<string>> = {
  pdf: async (bytes) => (await import("./pdf.ts")).pdfText(bytes),
  docx: async (bytes) => (await import("./office.ts")).docxText(bytes),
  xlsx: async (bytes) => (await import("./office.ts")).xlsxText(bytes),
  ipynb: async (bytes) => (await import("./notebook.ts")).notebookText(bytes),
  html: async (bytes, url) => (await import("./html.ts")).htmlText(new TextDecoder().decode(bytes), url),
};

const { format, bytes, url = "" }: Source = workerData;
const text = await READERS[format](bytes, url).catch((error) => {
  // The errors of PDF.js would lose their message on the way out of the thread.
  throw new Error(error.message);
});
parentPort?.postMessage(text);
