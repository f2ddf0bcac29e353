import { randomUUID } from "node:crypto";
import { type ClearedCall, type Confinement, type Folder, type HostCall, messageOf } from "@troupe/protocol";
import type { Masker } from "@troupe/workspace";
import type { Broker } from "../../redis/broker.ts";
import type { FolderVersion, JobResult, Step } from "../job.ts";
import { shortHash, type WorkerAssignment, WorkerAssignments } from "./assignments.ts";
import { JobClient, type JobOutcome, type Watch } from "./job-client.ts";
import { OutageError, POLL_MS, WorkerRegistry } from "./registry.ts";
import { type CallerFiles, compareRead, SnapshotSync } from "./snapshot-sync.ts";

/** A call that takes down every worker that it reaches must not be tried on all of them. */
const MAX_LOSSES = 3;

export interface RemoteCallOptions {
  /** Names the tree among all that use this Redis, in every run of it. */
  tree: string;
  /** Names the project likewise. Trees of one project share warm folders and git objects. */
  project: string;
  workspace: string;
  home: CallerFiles;
  /** What a worker runs in a fresh folder. Give it only if the project is trusted. */
  setup?: string;
  confinement: Confinement;
  /** Takes provider keys out of all that is sent. */
  masker: Masker;
}

export interface RemoteCall extends Watch {
  folder: Folder;
  step: Step;
  /** A command: it is never tried again once it may have begun. */
  once?: HostCall;
  isRead?: boolean;
}

/** Gets steps done on whichever worker has the folder, and on another if that one dies. */
export class RemoteCalls {
  readonly assignments: WorkerAssignments;
  readonly sync: SnapshotSync;
  readonly #broker: Broker;
  readonly #options: RemoteCallOptions;
  readonly #names: { tree: string; project: string };
  readonly #registry: WorkerRegistry;
  readonly #client: JobClient;
  #stopListening = () => {};

  constructor(broker: Broker, options: RemoteCallOptions) {
    this.#broker = broker;
    this.#options = options;
    this.#names = { tree: shortHash(options.tree), project: shortHash(options.project) };
    this.#registry = new WorkerRegistry(broker);
    this.#client = new JobClient(broker, this.#registry);
    this.assignments = new WorkerAssignments(broker, this.#registry, this.#names);
    this.sync = new SnapshotSync(broker, options.home, this.#names);
  }

  async open(): Promise<void> {
    this.#stopListening = await this.#client.listen(this.#names.tree);
  }

  async run(remoteCall: RemoteCall): Promise<{ result: JobOutcome; assignment?: WorkerAssignment }> {
    const { folder, signal, once } = remoteCall;
    for (let losses = 0; !signal.aborted; ) {
      const assignment = await this.assignments.of(folder, signal).catch((error) => {
        if (!signal.aborted) throw error;
      });
      if (!assignment) break;
      const result = await this.#try(assignment, remoteCall);
      if (result === "withdrawn" || (result === "lost" && !once && ++losses < MAX_LOSSES)) continue;
      return { result, assignment };
    }
    return { result: "withdrawn" };
  }

  /** Sends one job to one worker. Without `files`, it finds the folder as the worker has it. */
  async send(
    assignment: WorkerAssignment,
    { step, once, ...watch }: Omit<RemoteCall, "folder">,
    files?: FolderVersion,
  ): Promise<JobOutcome> {
    const { setup, masker, workspace } = this.#options;
    const { sandbox, allowHosts, protect } = this.#options.confinement;
    const attempt = randomUUID();
    const record = once ? this.#recordOf(once) : attempt;
    const place = { ...this.#names, folder: assignment.folder, assignment: assignment.id, files };
    const job = { ...place, workspace, record, attempt, setup, confinement: { sandbox, allowHosts, protect }, step };
    const result = await this.#client.send(assignment.worker, masker.redact(job), watch);
    const { records } = this.#client;
    // Nobody need wait for this: a record expires in any case.
    (once ? records.acknowledge(record) : records.remove(record)).catch(() => {});
    this.#take(result, assignment);
    return result;
  }

  /** What became of a command that an earlier run sent. It waits for one that still runs. */
  async resume(call: ClearedCall, watch: Watch): Promise<JobOutcome> {
    const assignment = await this.assignments.current(call.folder.root);
    const record = this.#recordOf(call);
    const result = await this.#client.resume(record, watch);
    await this.#client.records.acknowledge(record);
    this.#take(result, assignment);
    return result;
  }

  /** Work waits out a break in the connection, but a task that has to stop does not wait for Redis. */
  async unlessCutOff<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const broker = this.#broker;
    const outage = () => new OutageError(`Lost the connection to Redis at ${broker.address}.`);
    let timer: NodeJS.Timeout | undefined;
    const cutOff = new Promise<never>((_, reject) => {
      timer = setInterval(() => signal.aborted && broker.connectedForMs === 0 && reject(outage()), POLL_MS);
    });
    try {
      return await Promise.race([work(), cutOff]);
    } catch (error) {
      if (broker.connectedForMs === 0) throw outage();
      const isRedis = error instanceof Error && error.name === "ReplyError";
      throw isRedis ? new OutageError(`Redis at ${broker.address} refused: ${messageOf(error)}`) : error;
    } finally {
      clearInterval(timer);
    }
  }

  async close(): Promise<void> {
    this.#stopListening();
    this.#registry.close();
    await Promise.all([this.assignments.close(), this.#client.close()]);
  }

  async #try(assignment: WorkerAssignment, remoteCall: RemoteCall): Promise<JobOutcome> {
    const { step, isRead } = remoteCall;
    const call = step.type === "run" ? step.call : undefined;
    const takeSnapshot = () =>
      this.sync.snapshot(
        assignment,
        call?.writes?.map(({ path }) => path),
      );
    const sendWith = async (files: FolderVersion) =>
      this.send(assignment, remoteCall, await this.sync.send(assignment, files));
    if (!isRead || !assignment.files) return sendWith(await takeSnapshot());

    // A read is tried on the files that the worker has, while this side finds out whether they are still right.
    const path = call?.call.name === "read_file" ? call.call.args.path : undefined;
    const isRight = typeof path === "string" ? compareRead(assignment.root, path) : undefined;
    const [result, early] = await Promise.all([
      this.send(assignment, remoteCall, assignment.files),
      isRight ? undefined : takeSnapshot(),
    ]);
    if (typeof result === "string" || remoteCall.signal.aborted || (await isRight?.(result.outcome))) return result;
    const files = early ?? (await takeSnapshot());
    return files.snapshot === result.base ? result : sendWith(files);
  }

  #take(result: JobOutcome, assignment: WorkerAssignment | undefined): void {
    if (typeof result === "string") return;
    const { warnings = [], masks = [], background }: JobResult = result;
    this.#options.masker.learn(masks);
    for (const warning of warnings) this.#broker.warn(warning);
    assignment?.notes.push(...warnings);
    if (assignment && background) assignment.background = background;
  }

  #recordOf({ taskId, call }: HostCall): string {
    return shortHash(this.#names.tree, taskId, call.id);
  }
}
