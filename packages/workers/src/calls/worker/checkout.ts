import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { blockedIn, namesOf, setupNotice } from "@troupe/engine";
import { type CommandResult, failureOf, KeyedLock } from "@troupe/protocol";
import { isLockfile, type SnapshotStore } from "@troupe/workspace";
import type { SnapshotExchange } from "../../exchange.ts";
import { type FolderVersion, type Job, type JobResult, ownerOf } from "../job.ts";
import { mergeChanges } from "../merge-changes.ts";

export interface CheckoutOptions {
  root: string;
  project: string;
  store: SnapshotStore;
  exchange: SnapshotExchange;
}

export interface JobContext {
  signal: AbortSignal;
  scratch: string;
  warn(message: string): void;
  output(text: string): void;
  /** Runs one of the project's own commands in the folder. */
  run(command: string, variables?: Record<string, string>): Promise<CommandResult>;
}

/** One copy of a project on a worker. It is kept when its task ends, so that the next task finds the dependencies installed. */
export class Checkout {
  readonly root: string;
  readonly project: string;
  readonly store: SnapshotStore;
  readonly #exchange: SnapshotExchange;
  /** The caller's folder that it mirrors, and the snapshot that both sides have. Anything newer has not been sent back yet. */
  #state: (Pick<Job, "folder" | "assignment"> & FolderVersion) | undefined;
  #setUpWith: string | undefined;
  readonly #lock = new KeyedLock();

  constructor({ root, project, store, exchange }: CheckoutOptions) {
    this.root = root;
    this.project = project;
    this.store = store;
    this.#exchange = exchange;
  }

  /** Brings the folder up to the job's files and sets it up. Gives the caller's snapshot that it now matches. */
  prepare(job: Job, context: JobContext): Promise<string> {
    return this.#lock.run(async () => {
      if (job.files) {
        await this.#update(job, job.files, context);
        await this.#setUp(job.setup, this.#stateFor(job).snapshot, context);
      }
      return this.#stateFor(job).snapshot;
    });
  }

  /** Sends what has changed here to Redis. `include` are files to take even if git ignores them. */
  report(
    job: Job,
    include: readonly string[],
    warn: JobContext["warn"],
  ): Promise<Pick<JobResult, "base" | "head" | "repository">> {
    return this.#lock.run(async () => {
      const state = this.#stateFor(job);
      const base = state.snapshot;
      const head = await this.store.snapshot(this.root, { owner: job.assignment, include, alongside: [base] });
      if (head !== base) await this.#exchange.push(this.store, head, { owner: ownerOf(job.tree), known: [base] });
      state.snapshot = head;
      const tooLarge = await this.store.unsavedIgnored(this.root, { head });
      if (tooLarge.length > 0) {
        warn(
          `These ignored files are too large to deliver, and stay on the worker in ${this.root}: ${namesOf(tooLarge)}.`,
        );
        // They are named once, and never taken for the work of the folder's next task.
        await this.store.disownIgnored(this.root, { head, sinceMs: 0 });
      }
      const repository = await this.store.saveRepository(this.root, { owner: job.assignment });
      if (repository && repository.snapshot !== state.repository) {
        const known = [state.repository ?? base];
        await this.#exchange.push(this.store, repository.snapshot, { owner: ownerOf(job.tree), known });
        state.repository = repository.snapshot;
      }
      return { base, head, repository };
    });
  }

  async remove(): Promise<void> {
    await this.store.removeCopy(this.root);
    if (this.#state) await this.store.drop(this.#state.assignment);
  }

  #stateFor({ assignment }: Job) {
    if (this.#state?.assignment !== assignment) throw new Error("The worker no longer has this task's folder.");
    return this.#state;
  }

  async #update({ folder, assignment }: Job, files: FolderVersion, context: JobContext): Promise<void> {
    const old = this.#state;
    if (old?.assignment === assignment && old.run === files.run && old.version >= files.version) return;
    const { store, root } = this;
    const { snapshot } = files;
    await this.#exchange.pull(store, snapshot, { owner: assignment });
    if (!old) await store.createCopy({ snapshot, to: root });
    else if (old.assignment !== assignment)
      await this.#reset(assignment, { from: old.snapshot, to: snapshot }, context);
    else if (old.snapshot !== snapshot) await this.#catchUp(assignment, { from: old.snapshot, to: snapshot }, context);
    if (old && old.folder !== folder) await this.#renewRepository(snapshot);
    if (files.repository && old?.assignment !== assignment) {
      await this.#exchange.pull(store, files.repository, { owner: assignment });
      await store.restoreRepository(root, files.repository);
    }
    if (old && (await store.changedPaths(old.snapshot, snapshot)).some(isLockfile)) this.#setUpWith = undefined;
    this.#state = { ...files, folder, assignment };
    if (old && old.assignment !== assignment) await store.drop(old.assignment);
  }

  /** What a background command has changed stays, to be reported. */
  async #catchUp(owner: string, span: { from: string; to: string }, { scratch, warn }: JobContext): Promise<void> {
    const { store, root } = this;
    const apply = (step: typeof span) => store.apply(root, step).then(blockedIn);
    if (!(await apply(span))) return;
    const target = { store, owner, folder: root, scratch, apply, onConflict: "keepChanges" } as const;
    const notice = await mergeChanges(target, span.from, span.to);
    if (notice) warn(notice);
  }

  /** Removes the previous task's changes. Dependencies, caches and what `setup` made stay. */
  async #reset(owner: string, { from, to }: { from: string; to: string }, context: JobContext): Promise<void> {
    const found = await this.store.snapshot(this.root, { owner, alongside: [from, to] });
    await this.#catchUp(owner, { from: found, to }, context);
  }

  /** So that `git diff` shows this task's work, and `git log` nobody else's. */
  async #renewRepository(snapshot: string): Promise<void> {
    const fresh = `${this.root}-fresh`;
    await this.store.createCopy({ snapshot, to: fresh });
    await rm(join(this.root, ".git"), { recursive: true, force: true });
    await rename(join(fresh, ".git"), join(this.root, ".git")).finally(() => this.store.removeCopy(fresh));
  }

  /** A failed setup leaves a folder that may still serve, so it is a warning. */
  async #setUp(command: string | undefined, head: string, { signal, warn, output, run }: JobContext): Promise<void> {
    if (command === undefined || command === this.#setUpWith) return;
    output(`Setting up the worker's folder: ${command}\n`);
    const failure = failureOf(await run(command));
    await this.store.disownIgnored(this.root, { head });
    signal.throwIfAborted();
    this.#setUpWith = command;
    if (failure) warn(`On the worker: ${setupNotice(command, failure)}`);
  }
}
