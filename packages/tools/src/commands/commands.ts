import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { BackgroundCommand, HostCall } from "@troupe/protocol";
import {
  type Environment,
  Excerpt,
  hashOf,
  type Masker,
  OutputLog,
  type RunningCommand,
  type Server,
  startCommand,
} from "@troupe/workspace";
import type { CopyResources, Placement } from "../copy-resources.ts";
import { reservePorts } from "./ports.ts";
import { commandSetting } from "./setting.ts";

/** How much of a server's output is kept in memory, for people to look at. */
const SERVER_OUTPUT_BYTES = 8000;

export interface Job extends RunningCommand, BackgroundCommand {
  taskId: string;
  /** Set once the command itself has ended. What it left in the background may still run. */
  exitCode?: number;
  /** Whether any of its processes is left. */
  running: boolean;
  /** The hosts that the sandbox has kept it from so far. */
  refusedHosts?: ReadonlySet<string>;
  /** For a job that goes on after its call: hands it to the run's servers, if it may outlive its task. */
  keepAsServer(): boolean;
}

const isJob = (process: RunningCommand | undefined): process is Job => process !== undefined && "artifactId" in process;

/** Takes over what commands leave running in the user's own folder, which then outlives its task and its host. */
export interface ServerKeeper {
  keep(server: Server, process: RunningCommand): void;
  list(): Server[];
  processOf(id: string): RunningCommand | undefined;
}

export interface CommandsOptions {
  outputDir: string;
  scratchDir(taskId: string): string;
  env: Environment;
  resources: CopyResources;
  masker?: Masker;
  /** How long a command may run when the model names no timeout. */
  limitSeconds: number;
  servers?: ServerKeeper;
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
    const { proxy, ...setting } = await commandSetting(call.folder, call.policy, scratchDir(call.taskId), {
      ...env,
      ...(await this.variablesFor(call)),
    });
    const artifactId = artifactIdOf(call);
    await rm(this.logOf(artifactId), { force: true });
    const log = new OutputLog(this.logOf(artifactId));
    // A copy is removed when its task ends, so nothing may go on running in it.
    const servers = call.folder.originals.length === 0 ? this.#options.servers : undefined;
    const excerpt = servers && new Excerpt(SERVER_OUTPUT_BYTES);
    const startedAt = Date.now();
    const running = await startCommand(command, {
      cwd,
      ...setting,
      masker,
      onOutput(bytes) {
        log.add(bytes);
        excerpt?.add(bytes);
        onOutput(bytes);
      },
    }).catch(async (error: unknown) => {
      log.close();
      await proxy?.close();
      throw error;
    });

    const { taskId } = call;
    const keepAsServer = () => {
      servers?.keep({ id: artifactId, command, taskId, startedAt, output: () => excerpt?.text() ?? "" }, job);
      return servers !== undefined;
    };
    const closed = running.gone.then(() => proxy?.close());
    const stop = () => running.stop().then(() => closed);
    const job: Job = {
      ...running,
      stop,
      refusedHosts: proxy?.refused,
      taskId,
      artifactId,
      command,
      running: true,
      keepAsServer,
    };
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

  /** `undefined` for a command of an earlier run, unless it is a server that still runs. */
  find(artifactId: string): Job | undefined {
    const kept = this.#options.servers?.processOf(artifactId);
    return isJob(kept) ? kept : this.#jobs.get(artifactId);
  }

  /** For a command that has ended, and whose result holds all of its output. */
  async forget({ artifactId }: Job): Promise<void> {
    this.#jobs.delete(artifactId);
    await rm(this.logOf(artifactId), { force: true });
  }

  /** The jobs that have to end with the task. */
  runningFor(taskId: string): Job[] {
    const isServer = ({ artifactId }: Job) => this.#options.servers?.processOf(artifactId) !== undefined;
    return [...this.#jobs.values()].filter((job) => job.taskId === taskId && job.running && !isServer(job));
  }

  /** The servers that the task and those below it have started, in this run or an earlier one. */
  serversOf(taskId: string): Job[] {
    return (this.#options.servers?.list() ?? [])
      .flatMap(({ id }) => this.find(id) ?? [])
      .filter((job) => `${job.taskId}.`.startsWith(`${taskId}.`));
  }
}
