import { randomUUID } from "node:crypto";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { loadProject } from "@troupe/project";
import { type CommandRun, UsageError } from "@troupe/protocol";
import { Excerpt, startCommand, waitForExit } from "@troupe/workspace";
import type { ShellOptions } from "../api.ts";
import type { SharedServices } from "./context.ts";
import { findSecrets } from "./secrets.ts";

const OUTPUT_BYTES = 16_000;
/** A person is there to stop it, so it gets as long as a timer can wait. */
const NO_LIMIT_MS = 2 ** 31 - 1;
/** A command whose processes outlast its exit by this long has left something in the background. */
const LINGER_MS = 500;

/** Runs a command that the user typed. It gets no provider key, and secrets are masked, since a model may read it. */
export async function runShell(
  { env, servers }: SharedServices,
  command: string,
  { workspace, signal, onOutput }: ShellOptions = {},
): Promise<CommandRun> {
  if (!command.trim()) throw new UsageError("The command is empty.");
  const { root: cwd, settings } = await loadProject({ workspace, env });
  const { commandEnv, masker } = findSecrets(env, settings, []);
  if (signal?.aborted) return { command, exit: "aborted", output: "" };
  const excerpt = new Excerpt(OUTPUT_BYTES);
  const decoder = new StringDecoder();
  const startedAt = Date.now();
  let show = onOutput;
  const running = await startCommand(command, {
    ...{ cwd, env: commandEnv, masker },
    onOutput(bytes) {
      excerpt.add(bytes);
      show?.(decoder.write(bytes));
    },
  });
  const exit = await waitForExit(running, { timeoutMs: NO_LIMIT_MS, signal });
  if (typeof exit !== "number") await running.stop();
  const lingers = await Promise.race([running.gone, sleep(LINGER_MS, true, { ref: false })]);
  if (lingers) servers.keep({ id: randomUUID(), command, startedAt, output: () => excerpt.text() }, running);
  show = undefined;
  return { command, exit, output: excerpt.text() };
}
