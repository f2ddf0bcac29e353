import { randomUUID } from "node:crypto";
import { open, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type CommandResult, firstChars } from "@troupe/protocol";
import { runCommand } from "@troupe/workspace";

/** A hook's answer may hold a whole file, and one that was cut would be no JSON. */
const MAX_OUTPUT_BYTES = 2 ** 20;
const MAX_STDERR_CHARS = 20_000;
const REDIRECT = 'exec <"$TROUPE_STDIN" 2>>"$TROUPE_STDERR"; unset TROUPE_STDIN TROUPE_STDERR';

/**
 * Runs a command with input, and keeps its stderr apart. Both are files in `folder`: a socket, which is what Node
 * would give it, cannot be opened as `/dev/stdin`.
 */
export async function runWithInput(
  command: string,
  stdin: string,
  folder: string,
  options: Parameters<typeof runCommand>[1],
): Promise<CommandResult> {
  const name = join(folder, `.${randomUUID()}`);
  const paths = { TROUPE_STDIN: `${name}.in`, TROUPE_STDERR: `${name}.err` };
  const errors = await open(paths.TROUPE_STDERR, "wx+", 0o600);
  try {
    await writeFile(paths.TROUPE_STDIN, `${stdin}\n`, { flag: "wx", mode: 0o600 });
    const env = { ...options.env, ...paths };
    const result = await runCommand(`${REDIRECT}\n${command}`, { ...options, env, maxOutputBytes: MAX_OUTPUT_BYTES });
    const { buffer, bytesRead } = await errors.read(Buffer.alloc(MAX_OUTPUT_BYTES), 0, MAX_OUTPUT_BYTES, 0);
    const stderr = buffer.toString("utf8", 0, bytesRead);
    return { ...result, stderr: firstChars(options.masker?.redact(stderr) ?? stderr, MAX_STDERR_CHARS) };
  } finally {
    await Promise.all([errors.close(), ...Object.values(paths).map((path) => rm(path, { force: true }))]);
  }
}
