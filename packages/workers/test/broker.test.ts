import { once } from "node:events";
import { connect as connectTo, createServer } from "node:net";
import { UsageError } from "@troupe/protocol";
import { describeWithRedis, freePort, startRedis, until } from "@troupe/testkit";
import { expect, it, onTestFinished } from "vitest";
import { parseAddress } from "../src/redis/address.ts";
import { connect } from "./connect.ts";

const SECRET = "s3cr@t/+";
const ENCODED = encodeURIComponent(SECRET);

async function refusalOf(url: string): Promise<string> {
  const error = await connect(url).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).not.toContain("s3cr");
  return error.message;
}

it.each([
  "",
  "localhost:6379",
  "http://s3cr@localhost",
  "redis://:s3cr/t@localhost",
  "redis://localhost/?password=s3cr",
])("refuses the URL %j without repeating it", (url) => {
  expect(() => parseAddress(url)).toThrow(/^The Redis URL must have the form(?!.*s3cr)/);
});

describeWithRedis("connecting", () => {
  it("takes a password in each way that URLs hold one, and never shows it", async () => {
    const { port } = await startRedis({ requirepass: SECRET });
    for (const login of [`:${ENCODED}`, `default:${ENCODED}`, ENCODED]) {
      const broker = await connect(`redis://${login}@127.0.0.1:${port}/3`);
      expect([broker.address, broker.warnings]).toEqual([`redis://127.0.0.1:${port}/3`, []]);
    }
    expect(await refusalOf(`redis://:s3cr-wrong@127.0.0.1:${port}`)).toMatch("refused the user name or the password");
    expect(await refusalOf(`redis://127.0.0.1:${port}`)).toMatch("needs a password");
    expect(await refusalOf(`redis://:${ENCODED}@127.0.0.1:${port}/99`)).toMatch("DB index");
  });

  it("says why a Redis cannot be reached", async () => {
    const redis = await startRedis();
    await redis.stop();
    expect(await refusalOf(`redis://:s3cr@127.0.0.1:${redis.port}`)).toMatch(`at ${redis.url}: connect ECONNREFUSED`);
  });

  it.each([
    [{ appendonly: "no" }, "appendonly yes"],
    [{ appendfsync: "no" }, "appendfsync always"],
    [{ "maxmemory-policy": "allkeys-lru" }, "maxmemory-policy noeviction"],
  ])("warns of %j", async (config, advice) => {
    expect((await connect((await startRedis(config)).url)).warnings).toEqual([expect.stringContaining(advice)]);
  });

  it("waits out a restart, says so once, and listens again", async () => {
    const redis = await startRedis();
    const broker = await connect(redis.url);
    const heard = [];
    await broker.listen("news", (message) => heard.push(message));
    await broker.client.set("kept", "yes");
    await redis.stop();
    const answer = broker.client.get("kept");
    await redis.restart();
    expect(await answer).toBe("yes");
    await until(() => broker.publish("news", "back") ?? heard.length > 0);
    expect(broker.warnings).toEqual([expect.stringContaining("Lost the connection")]);
  });

  it("refuses a cluster, a replica and a user with too few rights, and says what it needs", async () => {
    const [cluster, redis] = [
      await startRedis({ "cluster-enabled": "yes", "cluster-port": await freePort() }),
      await startRedis(),
    ];
    expect(await refusalOf(cluster.url)).toMatch("is a Redis Cluster");

    const { client } = await connect(redis.url);
    const userWith = async (rules: string) => {
      await client.call("ACL", "SETUSER", "u", "reset", "on", ">s3cr", ...rules.split(" "));
      return `redis://u:s3cr@127.0.0.1:${redis.port}`;
    };
    const needed = "~troupe:* &troupe:* +@all -@dangerous +info";
    for (const rules of ["~* +@all", "&* ~other:* +@all", "~* &* +@all -@scripting"]) {
      expect(await refusalOf(await userWith(rules))).toContain(needed);
    }
    await connect(await userWith(needed));

    await client.replicaof("127.0.0.1", cluster.port);
    expect(await refusalOf(redis.url)).toMatch("read-only replica");
  });

  it("follows a failover that leaves its connections open, also if the address moves late", async () => {
    const [old, next] = [await startRedis(), await startRedis()];
    const address = { port: old.port, connections: 0 };
    const relay = createServer((near) => {
      address.connections++;
      const far = connectTo(address.port, "127.0.0.1").on("error", () => near.destroy());
      near
        .on("error", () => far.destroy())
        .pipe(far)
        .pipe(near);
    });
    await once(relay.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void relay.close());
    const broker = await connect(`redis://127.0.0.1:${relay.address().port}`);
    const heard = [];
    await broker.listen("news", (message) => heard.push(message));

    // The old one does not reach the new one, so it passes on no message.
    await (await connect(old.url)).client.replicaof("127.0.0.1", (await startRedis({ requirepass: SECRET })).port);
    const written = broker.script("return redis.call('INCR', KEYS[1])", ["count"]);
    await until(() => address.connections > 3);
    address.port = next.port;
    expect([await written, await (await connect(next.url)).client.get("count")]).toEqual([1, "1"]);
    await until(() => broker.publish("news", "moved") ?? heard.length > 0);
    expect(broker.warnings).toEqual([expect.stringContaining("read-only replica")]);
  });

  it("gives up when its patience ends", async () => {
    const redis = await startRedis();
    const broker = await connect(redis.url, { patienceMs: 100 });
    await redis.stop();
    await expect(broker.client.get("any")).rejects.toThrow("closed");
  });
});
