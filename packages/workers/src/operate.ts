import { redisUrlOf } from "@troupe/engine";
import { type Env, loadEnv } from "@troupe/project";
import { Broker } from "./redis/broker.ts";
import { surveyWorkers } from "./worker/presence.ts";

/** A person waits for these commands, so they do not sit out an outage. */
const PATIENCE_MS = 5000;

export interface RedisOptions {
  env: Env;
  /** `TROUPE_REDIS_URL` by default. */
  redis?: string;
  warn(message: string): void;
}

async function withBroker<Result>(options: RedisOptions, work: (broker: Broker) => Promise<Result>): Promise<Result> {
  const url = redisUrlOf(options, await loadEnv(options.env));
  const broker = await Broker.connect(url, { warn: options.warn, patienceMs: PATIENCE_MS });
  return work(broker).finally(() => broker.close());
}

export const fetchWorkers = (options: RedisOptions) => withBroker(options, surveyWorkers);
