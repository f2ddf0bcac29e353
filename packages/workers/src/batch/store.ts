import type { BatchStore } from "@troupe/batch";
import { type Broker, keyOf } from "../redis/broker.ts";

const BATCHES = keyOf("batches");
const PARTS = [
  "fields",
  "tally",
  "rows",
  "versions",
  "order",
  "ended",
  "cancelled",
  "woken",
  "moves",
  "pace",
  "waiting",
  "admitted",
  "again",
] as const;

export const batchKey = (batchId: string, part: (typeof PARTS)[number]): string => keyOf("batch", batchId, part);

/** Takes names and values in turn. An empty value, which JSON never is, deletes. */
const SET_FIELDS = `
redis.call('SADD', KEYS[2], ARGV[1])
for i = 2, #ARGV, 2 do
  if ARGV[i + 1] == '' then redis.call('HDEL', KEYS[1], ARGV[i]) else redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
end`;

const SWAP = `
local rows, versions, tally = unpack(KEYS)
local key, version, json = ARGV[1], ARGV[2], ARGV[3]
if tonumber(redis.call('HGET', versions, key) or 0) ~= version - 1 then
  return redis.call('HGET', rows, key) == json and 1 or 0
end
redis.call('HSET', rows, key, json)
redis.call('HSET', versions, key, version)
for i = 4, #ARGV, 2 do redis.call('HINCRBY', tally, ARGV[i], ARGV[i + 1]) end
return 1`;

/** An item that is sent twice is stored once. */
const APPEND = "if redis.call('LINDEX', KEYS[1], -1) ~= ARGV[1] then redis.call('RPUSH', KEYS[1], ARGV[1]) end";

export const REPLACE = "redis.call('DEL', KEYS[1]) for i = 1, #ARGV do redis.call('RPUSH', KEYS[1], ARGV[i]) end";

const REMOVE = "redis.call('UNLINK', unpack(KEYS, 2)) redis.call('SREM', KEYS[1], ARGV[1])";

/** By Redis's clock, since those of the workers differ. */
const BOOK = `
local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000
local at = math.max(tonumber(redis.call('GET', KEYS[1]) or 0), now + ARGV[1])
if at + ARGV[2] > now then redis.call('SET', KEYS[1], string.format('%.3f', at + ARGV[2])) end
return math.ceil(at - now)`;

/** The batches that all users of a Redis share. Closing it leaves the broker open. */
export function openRedisBatchStore(broker: Broker): BatchStore {
  const { client } = broker;
  const values = async (key: string, names: readonly string[]) =>
    names.length === 0 ? [] : (await client.hmget(key, ...names)).map((value) => value ?? undefined);

  return {
    ids: () => client.smembers(BATCHES),
    fields: (batch, names) => values(batchKey(batch, "fields"), names),
    rows: (batch, keys) => values(batchKey(batch, "rows"), keys),

    async setFields(batch, fields) {
      const pairs = Object.entries(fields).flatMap(([name, value]) => [name, value ?? ""]);
      await broker.script(SET_FIELDS, [batchKey(batch, "fields"), BATCHES], [batch, ...pairs]);
    },
    setIfAbsent: async (batch, name, value) => void (await client.hsetnx(batchKey(batch, "fields"), name, value)),

    async swap(batch, { key, version, json, tally }) {
      const keys = [batchKey(batch, "rows"), batchKey(batch, "versions"), batchKey(batch, "tally")];
      return (await broker.script(SWAP, keys, [key, version, json, ...Object.entries(tally).flat()])) === 1;
    },
    async tally(batch) {
      const sums = await client.hgetall(batchKey(batch, "tally"));
      return Object.fromEntries(Object.entries(sums).map(([name, sum]) => [name, Number(sum)]));
    },

    slice: async (batch, list, offset, limit) =>
      limit === 0 ? [] : client.lrange(batchKey(batch, list), offset, offset + limit - 1),
    append: async (batch, list, item) => void (await broker.script(APPEND, [batchKey(batch, list)], [item])),
    replace: async (batch, list, items) => void (await broker.script(REPLACE, [batchKey(batch, list)], items)),

    book: async (batch, { afterMs, gapMs }) =>
      Number(await broker.script(BOOK, [batchKey(batch, "pace")], [afterMs, gapMs])),

    async remove(batch) {
      await broker.script(REMOVE, [BATCHES, ...PARTS.map((part) => batchKey(batch, part))], [batch]);
    },
    close: async () => {},
  };
}
