import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import type { Outcome } from "@troupe/protocol";
import { Excerpt, waitForExit } from "@troupe/workspace";
import * as z from "zod";
import type { Job } from "../commands/commands.ts";
import { assertFolder } from "../files/places.ts";
import { type RunContext, tool } from "../tool.ts";

const PREVIEW_BYTES = 16_000;
/** A program has no context window to spare, and may parse what it gets. */
const PROGRAM_BYTES = 2 ** 22;
/** The most output of one command that is shown live. */
const LIVE_BYTES = 2 ** 20;
const MAX_REFUSED_HOSTS = 5;
const MAX_TIMEOUT_SECONDS = 3600;
/** Linux takes no longer argument. */
const MAX_COMMAND_BYTES = 128_000;
/** A command whose processes outlast its exit by this long has left something in the background. */
const LINGER_MS = 500;
const ENDS_WITH_TASK = "[It is stopped when your task ends]";
const OUTLIVES_TASK = "[It goes on after your task ends, so stop it first unless the user wants it running]";

export const executeCommand = tool({
  name: "execute_command",
  description:
    "Run a bash command and get its output and exit code. Each call is a new shell with no stdin. " +
    "Give a server a short timeout, to leave it in the background. Use the file tools to read, search and edit.",
  parameters: z.object({
    command: z
      .string()
      .refine((text) => text.trim() !== "", "is empty")
      .refine((text) => !text.includes("\0"), "holds a NUL character")
      .refine((text) => Buffer.byteLength(text) <= MAX_COMMAND_BYTES, "is too long: write it to a file, and run that"),
    cwd: z.string().optional().describe("Default: the workspace"),
    timeout: z
      .number()
      .nonnegative()
      .optional()
      .describe("Seconds to wait, after which it goes on in the background. Without it, it is stopped at 10 minutes."),
  }),
  kind: "change",
  group: "command",
  startsProcess: true,
  needs: ({ command, cwd = "." }) => ({ command: { text: command, cwd } }),

  async run({ command, cwd = ".", timeout }, context) {
    const { call, commands } = context;
    const folder = context.place(cwd);
    assertFolder(folder);
    const excerpt = new Excerpt(PREVIEW_BYTES);
    const whole = call.forProgram ? new Excerpt(PROGRAM_BYTES) : undefined;
    const show = liveOutput(context.output);
    let watching = true;
    const job = await commands.start(call, {
      command,
      cwd: folder.absolute,
      onOutput(bytes) {
        if (!watching) return;
        excerpt.add(bytes);
        whole?.add(bytes);
        show(bytes);
      },
    });
    const { code = null, ...ending } = await awaitEnding(job, timeout, context);
    watching = false;

    const isCut = excerpt.omittedBytes > 0;
    if (!isCut && !job.running) await commands.forget(job);
    const lines = [ending.text, excerpt.text().trimEnd() || "(no output)"];
    if (isCut || job.running) lines.push(`[For more, use read_command_output with artifact_id ${job.artifactId}]`);
    if (job.running) lines.push(job.keepAsServer() ? OUTLIVES_TASK : ENDS_WITH_TASK);
    const refused = [...(job.refusedHosts ?? [])].slice(0, MAX_REFUSED_HOSTS).join(", ");
    if (refused) lines.push(`[The sandbox does not reach ${refused}. Only the user can allow it, with --allow-host]`);
    // One sandbox cannot see the processes of another.
    if (job.running && !call.policy.sandbox) lines.push(`[To stop it, run: kill -- -${job.id}]`);
    return { ...ending, text: lines.join("\n"), ...(whole && { command: { code, output: whole.text() } }) };
  },
});

/** Waits as long as the call allows, and stops the command unless it may go on in the background. */
async function awaitEnding(
  job: Job,
  timeout: number | undefined,
  { commands, signal }: RunContext,
): Promise<Outcome & { code?: number }> {
  const seconds = timeout ? Math.min(timeout, MAX_TIMEOUT_SECONDS) : commands.limitSeconds;
  const exit = await waitForExit(job, { timeoutMs: seconds * 1000, signal });
  if (typeof exit === "number") {
    await Promise.race([job.gone, sleep(LINGER_MS, undefined, { ref: false })]);
    const note = job.running ? " It left processes running in the background." : "";
    return { status: exit === 0 ? "ok" : "error", text: `Exit code ${exit}.${note}`, code: exit };
  }
  if (exit === "timeout" && timeout) {
    return { status: "ok", text: `Still running after ${seconds} s, now in the background.`, polling: true };
  }
  await job.stop();
  if (exit === "aborted") return { status: "interrupted", text: "Interrupted. It may have had part of its effect." };
  return { status: "error", text: `Stopped at the time limit of ${seconds} s. Give a timeout to let it run on.` };
}

function liveOutput(output: (text: string) => void): (bytes: Buffer) => void {
  const decoder = new StringDecoder();
  let room = LIVE_BYTES;
  return (bytes) => {
    if (room < 0) return;
    room -= bytes.length;
    output(room < 0 ? "\n[further output is not shown live]\n" : decoder.write(bytes));
  };
}
