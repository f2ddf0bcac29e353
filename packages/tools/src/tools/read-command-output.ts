import { open } from "node:fs/promises";
import {
  ifMissing,
  leftoverBytes,
  MAX_CHARACTER_BYTES,
  plainOutput,
  ripgrep,
  waitForExit,
  wholeCharacters,
} from "@troupe/workspace";
import * as z from "zod";
import type { Job } from "../commands/commands.ts";
import { ok, ToolError } from "../outcome.ts";
import { tool } from "../tool.ts";

const PAGE_BYTES = 40_000;
const MAX_WAIT_SECONDS = 600;
const SEARCH_TIMEOUT_MS = 20_000;
const SEARCH_FLAGS = ["--text", "--ignore-case", "--byte-offset", "--max-columns=500", "--max-columns-preview"];

export const readCommandOutput = tool({
  name: "read_command_output",
  description: "Read or search the saved output of a long or background command, and see whether it still runs.",
  parameters: z.object({
    artifact_id: z.string().regex(/^cmd-\d+\.txt$/),
    search: z.string().optional().describe("Show only lines that match this regex, ignoring case"),
    offset: z.int().nonnegative().optional().describe("In bytes"),
    limit: z.int().positive().optional().describe("In bytes"),
    wait: z.number().nonnegative().optional().describe("Seconds to wait first for the command to end"),
  }),
  kind: "read",
  group: "command",
  usesFolder: false,
  needs: () => ({ preapproved: true }),

  async run({ artifact_id, search, offset = 0, limit = PAGE_BYTES, wait }, { commands, signal }) {
    const job = commands.find(artifact_id);
    if (job && wait) {
      const timeoutMs = Math.min(wait, MAX_WAIT_SECONDS) * 1000;
      await waitForExit({ ...job, exited: job.gone.then(() => 0) }, { timeoutMs, signal });
      signal.throwIfAborted();
    }
    const [state, polling] = [stateOf(job), job?.running];
    const log = commands.logOf(artifact_id);
    const bytes = Math.min(limit, PAGE_BYTES);
    const page = await readPage(log, offset, bytes);
    if (page === undefined) throw new ToolError(`There is no saved output named ${artifact_id}.`);
    return ok(`${state}\n${search ? await searchLog(log, search, { offset, bytes, signal }) : page}`, { polling });
  },
});

function stateOf(job: Job | undefined): string {
  if (!job) return "The command is no longer running.";
  if (job.exitCode === undefined) return "The command is still running.";
  return `Exit code ${job.exitCode}.${job.running ? " Its background processes are still running." : ""}`;
}

async function readPage(path: string, offset: number, limit: number): Promise<string | undefined> {
  const file = await open(path).catch(ifMissing);
  if (!file) return undefined;
  try {
    // The offset may fall inside a character, and a page holds at least one, so that paging always moves on.
    const room = Math.max(limit, MAX_CHARACTER_BYTES);
    const { buffer, bytesRead } = await file.read({
      buffer: Buffer.alloc(room + MAX_CHARACTER_BYTES),
      position: offset,
    });
    const { size } = await file.stat();
    const skipped = offset > 0 ? leftoverBytes(buffer) : 0;
    const start = offset + skipped;
    const bytes = buffer.subarray(skipped, Math.min(skipped + room, bytesRead));
    // Where more follows, the page ends with a whole line.
    const length = (start + bytes.length < size && bytes.lastIndexOf("\n") + 1) || wholeCharacters(bytes).length;
    if (length === 0) return `No output from offset ${offset} on; there are ${size} bytes in all.`;
    return `Bytes ${start} to ${start + length} of ${size}:\n${plainOutput(bytes.subarray(0, length))}`;
  } finally {
    await file.close();
  }
}

async function searchLog(
  path: string,
  pattern: string,
  options: { offset: number; bytes: number; signal: AbortSignal },
) {
  const lines: string[] = [];
  let room = options.bytes;
  const args = [...SEARCH_FLAGS, `--regexp=${pattern}`, path];
  function onRecord(record: string): boolean {
    const [, offset, text = ""] = /^(\d+):(.*)/s.exec(record) ?? [];
    if (Number(offset) < options.offset) return true;
    lines.push(`${offset}: ${plainOutput(Buffer.from(text))}`);
    room -= record.length + 2;
    return room > 0;
  }
  const reading = {
    cwd: "/",
    separator: "\n",
    timeoutMs: SEARCH_TIMEOUT_MS,
    signal: options.signal,
    onRecord,
  } as const;
  const search = (...flags: string[]) => ripgrep([...flags, ...args], reading);
  const asRegex = await search();
  const { complete } = asRegex.complaint ? await search("--fixed-strings") : asRegex;
  if (lines.length === 0) return "No line matches.";
  return ["Matching lines, by byte offset:", ...lines, ...(complete ? [] : ["[more follow: raise the offset]"])].join(
    "\n",
  );
}
