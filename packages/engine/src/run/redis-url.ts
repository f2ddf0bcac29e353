import type { Env } from "@troupe/project";
import { UsageError } from "@troupe/protocol";

/** The Redis that an option or the environment names, if either does. */
export const namedRedis = ({ redis }: { redis?: string }, env: Env): string | undefined =>
  redis ?? (env.TROUPE_REDIS_URL || undefined);

export function redisUrlOf(options: { redis?: string }, env: Env): string {
  const url = namedRedis(options, env);
  if (url === undefined) throw new UsageError("Name a Redis, with --redis URL or TROUPE_REDIS_URL.");
  return url;
}
