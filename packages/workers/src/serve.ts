import { redisUrlOf } from "@troupe/engine";
import { type Env, loadEnv, locations } from "@troupe/project";
import { rowJobs } from "./batch/worker.ts";
import { toolCallJobs } from "./calls/worker/tool-calls.ts";
import { Broker } from "./redis/broker.ts";
import type { JobKind, RunningWorker } from "./worker/worker.ts";
import { startWorker } from "./worker/worker.ts";

export interface ServeOptions {
  env: Env;
  /** `TROUPE_REDIS_URL` by default. */
  redis?: string;
  concurrency: number;
  warn(message: string): void;
}

/** What a worker has of its own. `env` holds its provider keys. */
export interface WorkerEnvironment {
  env: Env;
  home: string;
}

/** The kinds of job that every worker takes. */
const KINDS: ((environment: WorkerEnvironment) => JobKind | Promise<JobKind>)[] = [toolCallJobs, rowJobs];

/** Makes this process a worker. Resolves when it takes jobs. */
export async function serve(options: ServeOptions): Promise<RunningWorker & { address: string }> {
  const { concurrency, warn } = options;
  const env = await loadEnv(options.env);
  const broker = await Broker.connect(redisUrlOf(options, env), { warn, patienceMs: Number.POSITIVE_INFINITY });
  const kinds = await Promise.all(KINDS.map((kind) => kind({ env, home: locations(env).home })));
  const { id, drain, abort } = await startWorker(broker, { concurrency, kinds });
  return { id, address: broker.address, abort, drain: () => drain().finally(() => broker.close()) };
}
