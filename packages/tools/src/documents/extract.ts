import { once } from "node:events";
import { extname } from "node:path";
import { Worker } from "node:worker_threads";
import { messageOf } from "@troupe/protocol";
import { ToolError } from "../outcome.ts";

const FORMATS = ["pdf", "docx", "xlsx", "ipynb"] as const;

export interface Source {
  format: (typeof FORMATS)[number] | "html";
  bytes: Uint8Array;
  /** Where a page came from, for its relative links. */
  url?: string;
}

const TIMEOUT_SECONDS = 60;
const HEAP_MB = 1024;

/** The text of a document, or `undefined` for a file that is to be read as it is. */
export async function documentText(path: string, bytes: Buffer, signal: AbortSignal): Promise<string | undefined> {
  const format = FORMATS.find((candidate) => extname(path).toLowerCase() === `.${candidate}`);
  if (!format) return undefined;
  return extract({ format, bytes }, signal).catch((error) => {
    signal.throwIfAborted();
    // A broken notebook is still text, and mending it starts with seeing it.
    if (format === "ipynb") return undefined;
    throw new ToolError(`${path} cannot be read as ${format.toUpperCase()}: ${messageOf(error)}`);
  });
}

/** Parses in a thread, so that a hard file stalls no other task, can be stopped, and cannot use up our heap. */
export async function extract(source: Source, signal: AbortSignal): Promise<string> {
  const worker = new Worker(new URL("./document.worker.js", import.meta.url), {
    workerData: source,
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    // What a parser prints must not get into our own output.
    stdout: true,
    stderr: true,
  });
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const [text] = await once(worker, "message", { signal: AbortSignal.any([signal, timeout]) });
    return text;
  } catch (error) {
    throw timeout.aborted ? new Error(`it took more than ${TIMEOUT_SECONDS} seconds`) : error;
  } finally {
    await worker.terminate();
  }
}
