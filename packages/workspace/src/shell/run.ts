import type { CommandResult } from "@troupe/protocol";
import type { Masker } from "../masker.ts";
import { Excerpt } from "./output.ts";
import { type Environment, type RunningCommand, startCommand } from "./start.ts";

export interface WaitOptions {
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface RunOptions extends Partial<WaitOptions> {
  cwd: string;
  env: Environment;
  launcher?: readonly string[];
  masker?: Masker;
  /** Longer output loses its middle. */
  maxOutputBytes?: number;
}

/** Waits for the command's exit code, the time limit or the signal, whichever comes first. It stops nothing. */
export function waitForExit(running: RunningCommand, options: WaitOptions): Promise<CommandResult["exit"]> {
  const { timeoutMs, signal } = options;
  return new Promise((resolve) => {
    const settle = (exit: CommandResult["exit"]) => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      resolve(exit);
    };
    const abort = () => settle("aborted");
    const timer = setTimeout(settle, timeoutMs, "timeout");
    signal?.addEventListener("abort", abort);
    if (signal?.aborted) abort();
    void running.exited.then(settle);
  });
}

/** Runs one shell command to its end, by default for ten minutes at most. Nothing of it is left running. */
export async function runCommand(command: string, options: RunOptions): Promise<CommandResult> {
  const { cwd, env, launcher, masker, signal, timeoutMs = 600_000, maxOutputBytes = 20_000 } = options;
  if (signal?.aborted) return { exit: "aborted", output: "" };
  const excerpt = new Excerpt(maxOutputBytes);
  const running = await startCommand(command, { cwd, env, launcher, masker, onOutput: (bytes) => excerpt.add(bytes) });
  const exit = await waitForExit(running, { timeoutMs, signal });
  await running.stop();
  return { exit, output: excerpt.text() };
}
