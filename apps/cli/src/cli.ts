import { isatty } from "node:tty";
import { loadEnv } from "@troupe/project";
import { createRuntime, type Runtime } from "@troupe/runtime";
import { Output } from "./output.ts";
import { hasUnreadInput } from "./run/unread-input.ts";
import { plain } from "./view/text.ts";

/** All that a command gets from its process. */
export class Cli {
  readonly env: NodeJS.ProcessEnv;
  readonly stdout: Output;
  readonly stderr: Output;
  exitCode = 0;
  #runtime: Promise<Runtime> | undefined;
  #warnedOfInput: Promise<boolean> | undefined;

  constructor(env: NodeJS.ProcessEnv) {
    this.env = env;
    this.stdout = new Output(process.stdout, env);
    this.stderr = new Output(process.stderr, env);
  }

  /** Whether a person sits at a terminal that can show the terminal UI. */
  get attended(): boolean {
    return isatty(0) && isatty(1) && this.env.TERM !== "dumb";
  }

  /** Opened on first use, and closed when the command ends. */
  runtime(): Promise<Runtime> {
    this.#runtime ??= createRuntime({ env: this.env });
    return this.#runtime;
  }

  /** A runtime reads the user's keys once, so a new key takes a new one. */
  async freshRuntime(): Promise<Runtime> {
    await (await this.#runtime)?.close();
    this.#runtime = undefined;
    return this.runtime();
  }

  /** From now on the runtime is that of the Redis which the flag or the environment names. False if neither does. */
  async useRedis(flag: string | undefined): Promise<boolean> {
    const url = flag ?? ((await loadEnv(this.env)).TROUPE_REDIS_URL || undefined);
    if (url === undefined) return false;
    await (await this.#runtime)?.close();
    this.#runtime = createRuntime({ env: this.env, redis: { url, warn: (message) => this.warn(message) } });
    await this.#runtime;
    return true;
  }

  warn(message: string): void {
    this.stderr.line(this.stderr.paint("yellow", `warning: ${plain(message)}`));
  }

  /** Warns if data waits on stdin. It looks now, holding nothing up, and again at the end, as a producer may be slow. */
  ignoreStdin(): void {
    this.#warnedOfInput ??= this.#warnOfInput();
  }

  async #warnOfInput(): Promise<boolean> {
    const isWaiting = await hasUnreadInput(this.env);
    if (isWaiting) this.warn("The input on stdin is not read. Add --stdin to attach it, or < /dev/null to ignore it.");
    return isWaiting;
  }

  /** Rejects if the results could not be written. */
  async close(): Promise<void> {
    if ((await this.#warnedOfInput) === false) await this.#warnOfInput();
    // A runtime that failed to open has been reported by the command that asked for it.
    const runtime = await this.#runtime?.catch(() => undefined);
    const [, failure] = await Promise.all([runtime?.close(), this.stdout.flush()]);
    if (failure) throw new Error(`Could not write to stdout: ${failure.message}`);
  }
}
