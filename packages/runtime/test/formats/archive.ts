// An archive holds a home, a workspace and perhaps the keys of a Redis, as a release left them. They name the folder,
// the machine and the model's address of that time, so unpacking puts the present ones in their place.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { openDatabase } from "@troupe/journal";
import { Broker } from "@troupe/workers";

/** The name that the machine has while an archive is written. */
export const ARCHIVED_HOST = "archived-host";

export interface BatchBackend {
  /** Holds `home` and `workspace`. */
  root: string;
  modelUrl: string;
  redisUrl?: string;
}

/** Latin-1 gives each byte a character, so binary values survive JSON and replacements. */
const BYTES = "latin1";

/** By a key's type: the command that reads it with its further arguments, and the one that writes it. */
const REDIS_TYPES = {
  string: [["GET"], "SET"],
  hash: [["HGETALL"], "HSET"],
  list: [["LRANGE", 0, -1], "RPUSH"],
  set: [["SMEMBERS"], "SADD"],
  zset: [["ZRANGE", 0, -1, "WITHSCORES"], "ZADD"],
};

const entriesOf = (root) => readdirSync(root, { recursive: true, withFileTypes: true });
const pathOf = (entry) => join(entry.parentPath, entry.name);
const databasesIn = (root) => ["journal.db", "batches.db"].map((name) => join(root, "home", name)).filter(existsSync);

async function withRedis(url, work) {
  const broker = await Broker.connect(url, { warn() {} });
  return work(broker.client).finally(() => broker.close());
}

/** The commands that rebuild a Redis as it is once all leases and locks have lapsed. Streams are only BullMQ's logs. */
async function dump(client) {
  const commands = [];
  for (const key of (await client.keys("*")).sort()) {
    const type = await client.type(key);
    if (type === "stream" || (await client.pttl(key)) !== -1) continue;
    if (type === "hash" && (await client.hexists(key, "until"))) await client.hset(key, "until", 0);
    const [[read, ...args], write] = REDIS_TYPES[type];
    const reply = [await client.callBuffer(read, key, ...args)].flat();
    const values = reply.map((value) => value.toString(BYTES));
    commands.push([write, key, ...(type === "zset" ? values.reverse() : values)]);
  }
  return commands;
}

export async function pack(archive: string, { root, modelUrl, redisUrl }: BatchBackend): Promise<void> {
  for (const path of databasesIn(root)) {
    const db = openDatabase(path);
    db.exec("VACUUM");
    db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    db.close();
  }
  const redis = redisUrl ? await withRedis(redisUrl, dump) : [];
  writeFileSync(join(root, "site.json"), JSON.stringify({ root, modelUrl, redis }));
  const anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--exclude=*.db-shm", "--exclude=*.db-wal"];
  execFileSync("tar", ["-czf", archive, ...anonymous, "-C", root, "home", "workspace", "site.json"]);
}

export async function unpack(archive: string, { root, modelUrl, redisUrl }: BatchBackend): Promise<void> {
  execFileSync("tar", ["-xzf", archive, "--no-same-owner", "-C", root]);
  const then = JSON.parse(readFileSync(join(root, "site.json"), "utf8"));
  // A snapshot store, and its record of a copy, are named after the folder's path.
  const keyOf = (path) => createHash("sha256").update(path).digest("hex").slice(0, 20);
  const copies = entriesOf(root).filter((entry) => entry.isDirectory() && entry.parentPath.endsWith("/copies"));
  const folders = [join(root, "workspace"), ...copies.map(pathOf)];
  const replacements = [
    [then.root, root],
    [then.modelUrl, modelUrl],
    [ARCHIVED_HOST, hostname()],
    ...folders.map((folder) => [keyOf(folder.replace(root, then.root)), keyOf(folder)]),
  ];
  const moved = (text) => replacements.reduce((result, [from, to]) => result.replaceAll(from, to), text);

  // The longest paths come first, so that a folder is renamed after all that it holds.
  for (const entry of entriesOf(root).sort((a, b) => pathOf(b).length - pathOf(a).length)) {
    const path = pathOf(entry);
    const content = entry.isFile() && !path.endsWith(".db") ? readFileSync(path, BYTES) : "";
    if (moved(content) !== content) writeFileSync(path, moved(content), BYTES);
    renameSync(path, join(dirname(path), moved(entry.name)));
  }
  for (const path of databasesIn(root)) replaceInDatabase(path, replacements);
  if (!redisUrl) return;
  await withRedis(redisUrl, async (client) => {
    for (const [name, ...args] of then.redis)
      await client.call(name, ...args.map((arg) => Buffer.from(moved(arg), BYTES)));
  });
}

function replaceInDatabase(path, replacements) {
  const db = openDatabase(path);
  const columns = db.all(`
    SELECT t.name AS owner, c.name FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND c.type = 'TEXT'`);
  db.transaction(() => {
    for (const { owner, name } of columns) {
      for (const pair of replacements) db.run(`UPDATE ${owner} SET "${name}" = replace("${name}", ?, ?)`, ...pair);
    }
  });
  db.close();
}
