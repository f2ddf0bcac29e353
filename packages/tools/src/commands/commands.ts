import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { BackgroundCommand, HostCall } from "@troupe/protocol";
import { type Environment, hashOf, type Masker, OutputLog, type RunningCommand, startCommand } from "@troupe/workspace";
import type { CopyResources, Placement } from "../copy-resources.ts";
import { reservePorts } from "./ports.ts";
import { commandSetting } from "./setting.ts";

export interface Job extends RunningCommand, BackgroundCommand {
  taskId: string;
  /** Set once the command itself has ended. What it left in the background may still run. */
  exitCode?: number;
  /** Whether any of its processes is left. */
  running: boolean;
}

export interface CommandsOptions {
  outputDir: string;
  scratchDir(taskId: string): string;
  env: Environment;
  resources: CopyResources;
  masker?: Masker;
  /** How long a command may run when the model names no timeout. */
  limitSeconds: number;
}

/** It follows from the call, so that a command's output can be found after a crash. */
export const artifactIdOf = ({ taskId, call }: HostCall): string =>
  `cmd-${Number.parseInt(hashOf(`${taskId} ${call.id}`).slice(0, 11), 16)}.txt`;

/** The commands of one tree, and their output on disk. */
export class Commands {
  readonly limitSeconds: number;
  readonly #options: CommandsOptions;
  readonly #jobs = new Map<string, Job>();

  constructor(options: CommandsOptions) {
    this.#options = options;
    this.limitSeconds = options.limitSeconds;
  }

  async start(
    call: HostCall,
    { command, cwd, onOutput }: { command: string; cwd: string; onOutput(bytes: Buffer): void },
  ) {
    const { scratchDir, env, masker } = this.#options;
    const setting = await commandSetting(call.folder, call.policy, scratchDir(call.taskId), {
      ...env,
      ...(await this.variablesFor(call)),
    });
    const artifactId = artifactIdOf(call);
    await rm(this.logOf(artifactId), { force: true });
    const log = new OutputLog(this.logOf(artifactId));
    const running = await startCommand(command, {
      cwd,
      ...setting,
      masker,
      onOutput(bytes) {
        log.add(bytes);
        onOutput(bytes);
      },
    }).catch((error: unknown) => {
      log.close();
      throw error;
    });

    const job: Job = { ...running, taskId: call.taskId, artifactId, command, running: true };
    void job.exited.then((code) => Object.assign(job, { exitCode: code }));
    void job.gone.then(() => {
      job.running = false;
      log.close();
    });
    this.#jobs.set(artifactId, job);
    return job;
  }

  /** What lets commands in copies that run at once keep out of each other's way. */
  async variablesFor(placement: Placement): Promise<Environment> {
    const { taskId, folder } = placement;
    if (folder.originals.length === 0) return {};
    const { first } = await this.#options.resources.get(placement, reservePorts, () => reservePorts(folder.root));
    return { TROUPE_TASK_ID: taskId, ...(first !== undefined && { PORT: String(first) }) };
  }

  logOf(artifactId: string): string {
    return join(this.#options.outputDir, artifactId);
  }

  /** `undefined` for a command of an earlier run. */
  find(artifactId: string): Job | undefined {
    return this.#jobs.get(artifactId);
  }

  /** For a command that has ended, and whose result holds all of its output. */
  async forget({ artifactId }: Job): Promise<void> {
    this.#jobs.delete(artifactId);
    await rm(this.logOf(artifactId), { force: true });
  }

  runningFor(taskId: string): Job[] {
    return [...this.#jobs.values()].filter((job) => job.taskId === taskId && job.running);
  }
}
