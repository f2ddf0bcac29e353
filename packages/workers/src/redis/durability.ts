import type { Redis } from "ioredis";

/** What in the server's settings could lose finished work, one line each. */
export async function durabilityWarnings(client: Redis): Promise<string[]> {
  // A hosted Redis may refuse either question.
  const [info, fsync] = await Promise.all([
    client.info().catch(() => ""),
    client.config("GET", "appendfsync").catch(() => []),
  ]);
  const field = (name: string) => new RegExp(`^${name}:(\\S+)`, "m").exec(info)?.[1];
  const [aof, policy = "noeviction"] = [field("aof_enabled"), field("maxmemory_policy")];
  return [
    aof === undefined && "does not say whether it keeps an append-only file. Without one, a restart loses work.",
    aof === "0" && 'keeps no append-only file, so a restart of it loses work. Set "appendonly yes".',
    aof === "1" &&
      Object.values(fsync as object).includes("no") &&
      'never flushes its append-only file, so a power cut loses work. Set "appendfsync always".',
    policy !== "noeviction" &&
      `may evict jobs and journals when it is full (${policy}). Set "maxmemory-policy noeviction".`,
  ].filter((warning) => warning !== false);
}
