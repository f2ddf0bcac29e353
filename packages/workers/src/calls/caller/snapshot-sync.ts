import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Outcome, SavedRepository } from "@troupe/protocol";
import { hashFile, pathWithin, type SnapshotStore } from "@troupe/workspace";
import { SnapshotExchange } from "../../exchange.ts";
import { type Broker, keyOf } from "../../redis/broker.ts";
import { type FolderVersion, type JobResult, ownerOf, type Scratch } from "../job.ts";
import { type ChangeTarget, mergeChanges } from "../merge-changes.ts";
import type { WorkerAssignment } from "./assignments.ts";

const LATEST_SECONDS = 30 * 86_400;

/** The caller's side of its files. */
export interface CallerFiles {
  store: SnapshotStore;
  /** What the store keeps this tree's snapshots for. */
  owner: string;
  /** Files that travel even if git ignores them. */
  include(): readonly string[];
  /** The user's folder and its ignore rules. What they hide stays here, unless git has it too. */
  hidden: { workspace: string; ignore: string };
  /** Keeps a worker's version of the ignored files in which the folder's own stays, and says so. */
  keepClashing(taskId: string, head: string, paths: string[]): Promise<void>;
  /** The repository that a worker last had for this folder. */
  repositoryOf(root: string): string | undefined;
  receiveRepository(taskId: string, repository: SavedRepository): Promise<void>;
  /** Runs a merge into the task's folder when no other is under way, and lends it a way to apply the result. */
  receive<Result>(
    to: { taskId: string; root: string },
    merge: (apply: ChangeTarget["apply"]) => Promise<Result>,
  ): Promise<Result>;
}

/** Moves a tree's files to workers, and their changes back. */
export class SnapshotSync {
  readonly #broker: Broker;
  readonly #exchange: SnapshotExchange;
  readonly #home: CallerFiles;
  readonly #names: { tree: string; project: string };
  readonly #run = randomUUID();
  #versions = 0;
  /** By folder: its newest snapshot that Redis has. */
  readonly #latest = new Map<string, string>();
  /** By a copy's folder: the ignored files that a worker has made for it, and the last snapshot that came with them. */
  readonly #made = new Map<string, { head: string; paths: Set<string> }>();

  constructor(broker: Broker, home: CallerFiles, names: { tree: string; project: string }) {
    this.#broker = broker;
    this.#exchange = new SnapshotExchange(broker);
    this.#home = home;
    this.#names = names;
  }

  /** The folder as it is now, as far as a worker may see it. */
  async snapshot({ root }: WorkerAssignment, written: readonly string[] = []): Promise<FolderVersion> {
    const { store, owner, include, hidden } = this.#home;
    const version = ++this.#versions;
    const latest = this.#latest.get(root);
    const byFileTools = [...include(), ...written];
    const made = [...this.#made.values()];
    const wanted = [...byFileTools, ...made.flatMap(({ paths }) => [...paths])];
    const whole = await store.snapshot(root, { owner, include: wanted, alongside: latest ? [latest] : [] });
    // A file that a child delivered may travel only while it is what a worker made, and not the user's of that name.
    const travelling = [...byFileTools];
    for (const { head, paths } of made) {
      const differing = new Set(await store.changedPaths(head, whole));
      travelling.push(...[...paths].filter((path) => !differing.has(path)));
    }
    const snapshot = await store.withoutHidden(whole, { ...hidden, owner, shared: latest, written: travelling });
    return { snapshot, run: this.#run, version, repository: this.#home.repositoryOf(root) };
  }

  /** Puts the files where the worker can fetch them. */
  async send(assignment: WorkerAssignment, files: FolderVersion): Promise<FolderVersion> {
    const { store } = this.#home;
    const { root } = assignment;
    const { snapshot, version } = files;
    const latest = this.#latest.get(root);
    // A folder's first snapshot is much like the last one of its project, even if that was another task's.
    const projectKey = keyOf("latest", this.#names.project);
    const known = latest ?? (await this.#broker.client.get(projectKey));
    await this.#exchange.push(store, snapshot, { owner: ownerOf(this.#names.tree), known: known ? [known] : [] });
    if (files.repository && !assignment.files) {
      await this.#exchange.push(store, files.repository, { owner: ownerOf(this.#names.tree), known: [snapshot] });
    }
    if (snapshot !== latest) await this.#broker.client.set(projectKey, snapshot, "EX", LATEST_SECONDS);
    this.#latest.set(root, snapshot);
    if (version > (assignment.files?.version ?? 0)) assignment.files = files;
    return files;
  }

  async sendScratch(path: string): Promise<Scratch> {
    const names = readdirSync(path);
    if (names.length === 0) return { path };
    const { store, owner } = this.#home;
    const latest = this.#latest.get(path);
    const snapshot = await store.snapshot(path, { owner });
    await this.#exchange.push(store, snapshot, { owner: ownerOf(this.#names.tree), known: latest ? [latest] : [] });
    this.#latest.set(path, snapshot);
    return { path, files: { snapshot, names } };
  }

  /** Merges a worker's changes into the folder. Doing so twice does no harm. Gives a notice of any conflict. */
  async receive({ base, head, repository }: JobResult, to: { taskId: string; root: string; scratch: string }) {
    const { store, owner } = this.#home;
    const { taskId, root, scratch } = to;
    if (repository) {
      await this.#exchange.pull(store, repository.snapshot, { owner });
      await this.#home.receiveRepository(taskId, repository);
    }
    if (base === undefined || head === undefined || head === base) return undefined;
    for (const snapshot of [base, head]) await this.#exchange.pull(store, snapshot, { owner });
    this.#latest.set(root, head);
    if (root !== this.#home.hidden.workspace) await this.#noteMade(root, base, head);
    // Every ignored file on a worker is the task's own, so it may delete them.
    const ignored = { written: new Set(this.#home.include()), mayDelete: () => true };
    const onKept = (paths: string[]) => this.#home.keepClashing(taskId, head, paths);
    return this.#home.receive(to, (apply) =>
      mergeChanges(
        { store, owner, folder: root, scratch, onConflict: "keepTarget", ignored, onKept, apply },
        base,
        head,
      ),
    );
  }

  async #noteMade(root: string, base: string, head: string): Promise<void> {
    const changes = await this.#home.store.ignoredChanges(base, head, ({ deleted }) => !deleted);
    const paths = new Set([...(this.#made.get(root)?.paths ?? []), ...changes.map(({ path }) => path)]);
    if (paths.size > 0) this.#made.set(root, { head, paths });
  }
}

/** Whether the folder has the file just as a worker read it. That is far cheaper to find out than a snapshot. */
export function compareRead(root: string, path: string): (outcome: Outcome | undefined) => Promise<boolean> {
  // Hashed while the worker reads. A path that is spelled in another way, or leads outside, counts as different.
  const name = pathWithin(root, resolve(root, path));
  const hash = name ? hashFile(join(root, name)).catch(() => null) : null;
  return async (outcome) => name !== undefined && outcome?.seen?.[name] === (await hash);
}
