import { dirname } from "node:path";
import { type ClearedCall, messageOf, type Outcome } from "@troupe/protocol";
import { createToolHost, type LocalToolHost } from "@troupe/tools";
import type { Environment, Masker } from "@troupe/workspace";
import type { SnapshotExchange } from "../../exchange.ts";
import type { Job, JobResult, Scratch, Step } from "../job.ts";
import type { Checkout, JobContext } from "./checkout.ts";

/** The arguments that name files, as opposed to holding their content. */
const PATH_ARGUMENTS = ["path", "file_path", "cwd", "command"];

/** The scratch folder for the worker's own commands. No task has such an id. */
const OWN_SCRATCH = ".worker";

export interface JobControl extends Pick<JobContext, "signal" | "output"> {
  /** False if the caller has withdrawn the job. It asks only once. */
  claim(): Promise<boolean>;
}

export interface SessionOptions {
  checkout: Checkout;
  stateDir: string;
  env: Environment;
  masker: Masker;
  exchange: SnapshotExchange;
}

/** Runs the jobs for one of a caller's folders in a checkout, and owns the background commands that they start there. */
export class CheckoutSession {
  readonly #options: SessionOptions;
  readonly #host: LocalToolHost;
  readonly #tasks = new Set<string>();
  readonly #scratchFiles = new Map<string, Promise<unknown>>();

  constructor(options: SessionOptions) {
    this.#options = options;
    this.#host = createToolHost({ stateDir: options.stateDir, env: options.env, masker: options.masker });
  }

  /** Gives nothing if the job was withdrawn. Nothing before the claim has an effect that a withdrawn job must not have. */
  async runJob(job: Job, { signal, output, claim }: JobControl): Promise<JobResult | undefined> {
    const { step } = job;
    const warnings: string[] = [];
    const scratch = this.#host.scratchDir(OWN_SCRATCH);
    const warn = (message: string) => void warnings.push(message);
    const { checkout } = this.#options;
    const taskId = "call" in step ? step.call.taskId : step.taskId;
    const place = { taskId, folder: { root: checkout.root, originals: [job.workspace] }, policy: job.confinement };
    this.#tasks.add(taskId);
    const run: JobContext["run"] = (command, variables) =>
      this.#host.runCommand({ ...place, command, variables }, signal);
    const context = { signal, output, scratch, warn, run };
    const base = await checkout.prepare(job, context);
    if ("call" in step) await this.#fetchScratch(job, step.call.taskId, step.scratch);
    const isChange = step.type === "run" && this.#host.kindOf(step.call.call.name) === "change";
    // A job that changes nothing can start while its claim is still on its way.
    const isHarmless = "call" in step && !isChange;
    if (!isHarmless && !(await claim())) return undefined;
    const [done, claimed] = await Promise.all([this.#do(step, context), claim()]);
    if (!claimed) return undefined;

    const report = { base, warnings, ...done };
    if (!isChange && step.type !== "check") return report;
    // Listed before the snapshot: a command that ends between the two must not look as if its changes had been sent.
    const background = await this.#background();
    const written = isChange ? (step.call.writes ?? []).map(({ path }) => path) : [];
    const changes = await checkout.report(job, written, warn).catch((error) => ({
      failure: `Its changes are still on the worker, and not in the workspace. ${messageOf(error)}`,
    }));
    return { ...report, background, ...changes };
  }

  async end(): Promise<void> {
    await Promise.all([...this.#tasks].map((taskId) => this.#host.release(taskId)));
  }

  async #do(step: Step, { signal, output, run }: JobContext): Promise<JobResult> {
    if (step.type === "command") return { result: await run(step.command, step.variables) };
    if (step.type === "check") {
      if (step.stop) await this.#host.release(step.taskId);
      return {};
    }
    const call = this.#translate(step.call, step.scratch);
    if (step.type === "plan") {
      const plan = await this.#host.plan(call);
      if (plan.step === "run" || plan.step === "refuse") return { plan };
      throw new Error(`${call.call.name} is carried out by the task, not by a worker.`);
    }
    let outcome: Outcome | undefined;
    await this.#host.run(call, signal).forEach((event) => {
      if (event.type === "output") output(event.text);
      else outcome = event.outcome;
    });
    return { outcome };
  }

  /** The model knows the caller's paths. Here they mean this checkout, and this worker's scratch folder. */
  #translate(cleared: ClearedCall, scratch: Scratch): ClearedCall {
    const { taskId, call, folder } = cleared;
    const [theirs, ours] = [dirname(scratch.path), dirname(this.#host.scratchDir(taskId))];
    const moved = (text: string) => text.split(theirs).join(ours).split(theirs.replaceAll(" ", "\\ ")).join(ours);
    const args = Object.entries(call.args).map(([name, value]) => {
      if (typeof value !== "string") return [name, value];
      if (name === "patch") return [name, value.replace(/^\*\*\* .*/gm, moved)];
      return [name, PATH_ARGUMENTS.includes(name) ? moved(value) : value];
    });
    return {
      ...cleared,
      call: { ...call, args: Object.fromEntries(args) },
      folder: { root: this.#options.checkout.root, originals: [folder.root, ...folder.originals] },
    };
  }

  /** The caller puts the two sides of a conflict there, and the whole of a result that it had to cut. */
  async #fetchScratch({ assignment }: Job, taskId: string, { files }: Scratch): Promise<void> {
    if (!files) return;
    const { checkout, exchange } = this.#options;
    const to = this.#host.scratchDir(taskId);
    const fetch = async () => {
      await exchange.pull(checkout.store, files.snapshot, { owner: assignment });
      await checkout.store.exportFiles(files.snapshot, { paths: files.names, to });
    };
    const key = `${taskId} ${files.snapshot}`;
    const fetched = this.#scratchFiles.get(key) ?? fetch();
    this.#scratchFiles.set(key, fetched);
    await fetched.catch((error) => {
      this.#scratchFiles.delete(key);
      throw error;
    });
  }

  async #background(): Promise<JobResult["background"]> {
    const of = async (taskId: string) => (await this.#host.background(taskId)).map((one) => ({ taskId, ...one }));
    return (await Promise.all([...this.#tasks].map(of))).flat();
  }
}
