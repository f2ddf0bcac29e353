import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import type { Folder } from "@troupe/protocol";
import { hashOf } from "@troupe/workspace";
import type { Broker } from "../../redis/broker.ts";
import type { WorkerInfo } from "../../worker/presence.ts";
import { ASSIGNMENT_RENEWAL_MS, assignmentKey, type FolderVersion, type JobResult } from "../job.ts";
import type { WorkerRegistry } from "./registry.ts";

/** How long a worker keeps a dead caller's folder and background commands, in case it resumes. */
const LAPSE_MS = 60_000;

/** The worker that one of the caller's folders has been given to. */
export interface WorkerAssignment {
  readonly id: string;
  readonly worker: string;
  readonly root: string;
  /** The folder's name in Redis and on workers. */
  readonly folder: string;
  /** What the worker was last sent. */
  files?: FolderVersion;
  background: NonNullable<JobResult["background"]>;
  /** For the model, with its next result. */
  notes: string[];
}

export const shortHash = (...parts: string[]): string => hashOf(parts.join("\0")).slice(0, 20);

const MOVED =
  "The workspace has moved to another worker. Its files are as they were, but background commands, " +
  "saved output, and what commands put in the scratch folder or in files that git ignores, are gone.";

/** Which worker has each folder of a tree. A folder stays where it is warm, for as long as that worker takes work. */
export class WorkerAssignments {
  readonly #broker: Broker;
  readonly #registry: WorkerRegistry;
  readonly #names: { tree: string; project: string };
  readonly #assignments = new Map<string, WorkerAssignment>();
  readonly #stopRenewing: () => void;

  constructor(broker: Broker, registry: WorkerRegistry, names: { tree: string; project: string }) {
    this.#broker = broker;
    this.#registry = registry;
    this.#names = names;
    this.#stopRenewing = broker.every(ASSIGNMENT_RENEWAL_MS, () => this.#renew());
  }

  get all(): WorkerAssignment[] {
    return [...this.#assignments.values()];
  }

  /** The assignment that a folder has, from this run or from one that was killed a moment ago. */
  async current(root: string): Promise<WorkerAssignment | undefined> {
    if (!this.#assignments.has(root)) {
      const folder = shortHash(this.#names.tree, root);
      const [held] = await Promise.all([this.#broker.client.get(assignmentKey(folder)), this.#registry.refresh()]);
      const [worker = "", id] = held?.split(" ") ?? [];
      if (id && this.#registry.find(worker) && !this.#assignments.has(root))
        this.#take({ id, worker, root, notes: [] });
    }
    return this.#assignments.get(root);
  }

  /** Waits for a worker if there is none. */
  async of(folder: Folder, signal: AbortSignal): Promise<WorkerAssignment> {
    const { root } = folder;
    const old = await this.current(root);
    if (old && this.#registry.takesWork(old.worker)) return old;
    const [workers] = await Promise.all([this.#registry.available(signal), this.#renew()]);
    const taken = this.#assignments.get(root);
    if (taken && taken !== old) return taken;
    const { id: worker } = workers.reduce((a, b) => (this.#loadOf(b, folder) < this.#loadOf(a, folder) ? b : a));
    if (old?.worker === worker) return old;
    if (old) this.#broker.warn(`Worker ${old.worker} has gone. Going on with ${worker}.`);
    return this.#take({ id: randomUUID(), worker, root, notes: old ? [MOVED] : [] });
  }

  async close(): Promise<void> {
    this.#stopRenewing();
    // An assignment lapses by itself, so the end of a run need not wait for Redis to come back.
    if (this.#broker.connectedForMs > 0) await Promise.all(this.all.map((assignment) => this.#leave(assignment)));
  }

  /** A parent's folder does not count as load, because its task only waits for its children. */
  #loadOf({ id, jobs, folders, concurrency }: WorkerInfo, { originals }: Folder): number {
    const { tree, project } = this.#names;
    const ours = this.all.filter(({ worker, root }) => worker === id && !originals.includes(root));
    const theirs = folders.filter((folder) => folder.tree !== undefined && folder.tree !== tree);
    const isWarm = folders.some((folder) => folder.project === project && folder.tree === undefined);
    return (Math.max(jobs.length, ours.length + theirs.length) + (isWarm ? 0 : 0.5)) / concurrency;
  }

  #take(place: Pick<WorkerAssignment, "id" | "worker" | "root" | "notes">): WorkerAssignment {
    const assignment = { ...place, folder: shortHash(this.#names.tree, place.root), background: [] };
    this.#assignments.set(assignment.root, assignment);
    // It reaches Redis before the first job does.
    this.#hold(assignment).catch(() => {});
    return assignment;
  }

  /** A child's copy is removed when the child ends, and so its assignment is given up. */
  #renew(): Promise<unknown> {
    return Promise.all(
      this.all.map((assignment) => (existsSync(assignment.root) ? this.#hold(assignment) : this.#leave(assignment))),
    );
  }

  #hold({ folder, worker, id }: WorkerAssignment): Promise<unknown> {
    return this.#broker.client.set(assignmentKey(folder), `${worker} ${id}`, "PX", LAPSE_MS);
  }

  #leave({ folder, root }: WorkerAssignment): Promise<unknown> {
    this.#assignments.delete(root);
    return this.#broker.client.set(assignmentKey(folder), "left", "PX", LAPSE_MS);
  }
}
