// Snapshots in Redis. Each is a git pack of the objects that its bases lack, and bases are stored before it.
import { randomUUID } from "node:crypto";
import type { SnapshotStore } from "@troupe/workspace";
import * as z from "zod";
import { type Broker, keyOf } from "./redis/broker.ts";

/** Sent one by one, so that a large pack holds up no heartbeat on the same connection. */
const CHUNK_BYTES = 2 ** 20;
/** The most packs that a fresh store has to fetch in a row. */
const MAX_DEPTH = 32;
const DRAFT_SECONDS = 3600;

const OWNERS = keyOf("owners");
const ownedKey = (owner: string): string => keyOf("owned", owner);
const packKey = (snapshot: string): string => keyOf("snapshot", snapshot);

/** `first` is where its chain starts: a snapshot with no bases. */
const Entry = z.object({
  bases: z.array(z.string()),
  first: z.string(),
  depth: z.int(),
  bytes: z.int(),
  chunks: z.int(),
});
type Entry = z.infer<typeof Entry>;
type Lineage = Omit<Entry, "bytes" | "chunks">;

/**
 * The first pack of a snapshot stays, so that no two can be each other's base. Fails if anything has vanished.
 * A pack's `users` are its owners and the packs that build on it.
 */
const KEEP = `
local pack, owned, owners, draft = unpack(KEYS)
local snapshot, owner, entry = unpack(ARGV)
if redis.call('EXISTS', pack) == 0 then
  if not entry or redis.call('HLEN', draft) ~= cjson.decode(entry).chunks then return 0 end
  for i = 5, #KEYS do if redis.call('EXISTS', KEYS[i]) == 0 then return 0 end end
  for i = 5, #KEYS do redis.call('HINCRBY', KEYS[i], 'users', 1) end
  redis.call('HSET', draft, 'entry', entry)
  redis.call('PERSIST', draft)
  redis.call('RENAME', draft, pack)
end
redis.call('DEL', draft)
redis.call('HINCRBY', pack, 'users', redis.call('SADD', owned, snapshot))
redis.call('SADD', owners, owner)
return 1`;

/** Gives the bytes that it freed. */
const DROP = `
local owned, owners = unpack(KEYS)
local unused, freed = redis.call('SMEMBERS', owned), 0
while #unused > 0 do
  local pack = ARGV[2] .. table.remove(unused)
  if redis.call('HINCRBY', pack, 'users', -1) <= 0 then
    local entry = cjson.decode(redis.call('HGET', pack, 'entry') or '{"bases":[],"bytes":0}')
    for _, base in ipairs(entry.bases) do table.insert(unused, base) end
    freed = freed + entry.bytes
    redis.call('UNLINK', pack)
  end
end
redis.call('DEL', owned)
redis.call('SREM', owners, ARGV[1])
return freed`;

export interface PushOptions {
  /** The snapshot stays in Redis until this owner is dropped. */
  owner: string;
  /** Snapshots that it resembles. Those that Redis or the store lacks are passed over. */
  known?: readonly string[];
}

/** Moves snapshots between stores that share no disk. A store refuses a pack that is over its limit. */
export class SnapshotExchange {
  readonly #broker: Broker;

  constructor(broker: Broker) {
    this.#broker = broker;
  }

  async push(store: SnapshotStore, snapshot: string, { owner, known = [] }: PushOptions): Promise<void> {
    const draft = keyOf("draft", randomUUID());
    const keys = [packKey(snapshot), ownedKey(owner), OWNERS, draft];
    if (await this.#broker.script(KEEP, keys, [snapshot, owner])) return;

    const lineage = await this.#lineage(store, snapshot, known);
    const pack = await store.pack({ want: snapshot, have: lineage.bases });
    const chunks = await this.#upload(draft, pack);
    const entry = JSON.stringify({ ...lineage, bytes: pack.length, chunks } satisfies Entry);
    if (await this.#broker.script(KEEP, [...keys, ...lineage.bases.map(packKey)], [snapshot, owner, entry])) return;
    if (known.length === 0) throw new Error(`Redis lost the snapshot ${snapshot} while it was being sent.`);
    await this.push(store, snapshot, { owner });
  }

  /** Fetches what the store lacks of a snapshot. There it is kept for `owner`. */
  async pull(store: SnapshotStore, snapshot: string, { owner = "redis" } = {}): Promise<void> {
    if (await store.has(snapshot)) return;
    const missing = () => new Error(`Redis at ${this.#broker.address} does not have the snapshot ${snapshot}.`);
    const entry = await this.entryOf(snapshot);
    if (!entry) throw missing();
    for (const base of entry.bases) await this.pull(store, base, { owner });
    const chunks: Buffer[] = [];
    while (chunks.length < entry.chunks) {
      const chunk = await this.#broker.client.hgetBuffer(packKey(snapshot), String(chunks.length));
      if (!chunk) throw missing();
      chunks.push(chunk);
    }
    await store.unpack(Buffer.concat(chunks), { owner, snapshot });
  }

  owners(): Promise<string[]> {
    return this.#broker.client.smembers(OWNERS);
  }

  /** Deletes the snapshots that only this owner needed, and gives their size. */
  async drop(owner: string): Promise<number> {
    return Number(await this.#broker.script(DROP, [ownedKey(owner), OWNERS], [owner, packKey("")]));
  }

  async entryOf(snapshot: string): Promise<Entry | undefined> {
    const json = await this.#broker.client.hget(packKey(snapshot), "entry");
    return json === null ? undefined : Entry.parse(JSON.parse(json));
  }

  async #lineage(store: SnapshotStore, snapshot: string, known: readonly string[]): Promise<Lineage> {
    const bases = new Map<string, Entry>();
    for (const id of new Set(known)) {
      const entry = await this.entryOf(id);
      if (entry && (await store.has(id))) bases.set(id, entry);
    }
    const [deepest] = [...bases.values()].sort((a, b) => b.depth - a.depth);
    if (!deepest) return { bases: [], first: snapshot, depth: 0 };
    if (deepest.depth >= MAX_DEPTH) return this.#lineage(store, snapshot, [deepest.first]);
    return { bases: [...bases.keys()], first: deepest.first, depth: deepest.depth + 1 };
  }

  async #upload(draft: string, pack: Buffer): Promise<number> {
    const { client } = this.#broker;
    const chunks = Math.ceil(pack.length / CHUNK_BYTES);
    for (let index = 0; index < chunks; index++) {
      const chunk = pack.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES);
      await Promise.all([client.hset(draft, index, chunk), client.expire(draft, DRAFT_SECONDS)]);
    }
    return chunks;
  }
}
