import { keyOf } from "../redis/broker.ts";

export const TREES = keyOf("trees");

/** The `KEYS` of every script here. */
export const keysOf = (rootId: string) =>
  [keyOf("tree", rootId), keyOf("events", rootId), keyOf("inbox", rootId), TREES] as const;

/**
 * A lease is an `owner` token and a time `until`, by Redis's clock. When that has passed another may take the tree,
 * and only then is the old owner fenced off: one that was merely slow, or outlived a restart of Redis, carries on.
 */
const PRELUDE = `
local tree, events, inbox, trees = unpack(KEYS)
local rootId, token = ARGV[1], ARGV[2]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local owner, deadline = unpack(redis.call('HMGET', tree, 'owner', 'until'))
local held = owner and tonumber(deadline) > now
local last = redis.call('LLEN', events)
local exists = held or last > 0
local function hold(ms) redis.call('HSET', tree, 'owner', token, 'until', now + ms) end
local function delete() redis.call('DEL', tree, events, inbox) redis.call('ZREM', trees, rootId) end
`;

export const CREATE = `${PRELUDE}
if owner == token then return 'ok' end
if exists then return 'taken' end
delete()
hold(ARGV[3])
redis.call('HSET', tree, 'format', ARGV[4])
local newest = redis.call('ZREVRANGE', trees, 0, 0, 'WITHSCORES')[2] or 0
redis.call('ZADD', trees, newest + 1, rootId)
return 'ok'`;

export const ACQUIRE = `${PRELUDE}
if owner == token then return 'ok' end
if not exists then return 'missing' end
if tonumber(redis.call('HGET', tree, 'format')) > tonumber(ARGV[4]) then return 'newer' end
if held then return 'running' end
hold(ARGV[3])
redis.call('HSET', tree, 'format', ARGV[4])
redis.call('HDEL', tree, 'summary')
return 'ok'`;

/** Gives the commands after the first `ARGV[4]`, or nothing if the lease is lost. */
export const RENEW = `${PRELUDE}
if owner ~= token then return false end
hold(ARGV[3])
return redis.call('LRANGE', inbox, ARGV[4], -1)`;

/** `ARGV[3]` names the append, so that one which is sent twice is stored once. Then each event follows its number. */
export const APPEND = `${PRELUDE}
if owner ~= token then return {'lost'} end
if redis.call('HGET', tree, 'append') == ARGV[3] then return {'ok'} end
for i = 4, #ARGV, 2 do
  last = last + 1
  if tonumber(ARGV[i]) ~= last then return {'gap', last, ARGV[i]} end
end
for i = 5, #ARGV, 2 do redis.call('RPUSH', events, ARGV[i]) end
redis.call('HSET', tree, 'append', ARGV[3])
return {'ok'}`;

export const RELEASE = `${PRELUDE}
if owner ~= token then return end
if last == 0 then return delete() end
redis.call('HDEL', tree, 'owner', 'until')
if ARGV[3] then redis.call('HSET', tree, 'summary', ARGV[3]) end`;

/** Here the token names the command, so that one which is sent twice is stored once. Gives its place in the inbox. */
export const POST = `${PRELUDE}
if not exists then return 'missing' end
local posted = 'posted ' .. token
if not redis.call('HGET', tree, posted) then redis.call('HSET', tree, posted, redis.call('RPUSH', inbox, ARGV[3])) end
return tonumber(redis.call('HGET', tree, posted))`;

export const REMOVE = `${PRELUDE}
if held then return 'running' end
delete()
return exists and 'ok' or 'missing'`;

export const DESCRIBE = `${PRELUDE}
if not exists then return false end
return {held and 1 or 0, last, unpack(redis.call('HMGET', tree, 'format', 'summary'))}`;
