import { describeWithRedis, startRedis, until } from "@troupe/testkit";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { describeJournal, event, expectRefusal, started } from "../../journal/test/contract.ts";
import { openRedisJournal } from "../src/journal/journal.ts";
import { connect } from "./connect.ts";

const lazily = { sync: false };

describeWithRedis("the journal in Redis", () => {
  describeJournal("contract", async () => {
    const { url } = await startRedis();
    return async () => openRedisJournal(await connect(url));
  });

  it("gives a new owner the waiting commands as soon as it subscribes", async () => {
    const journal = openRedisJournal(await connect((await startRedis()).url));
    await (await started(journal)).release();
    await journal.post("a", { type: "cancel", taskId: "a" });
    const entries = [];
    (await journal.acquire("a")).inbox(0).subscribe((entry) => entries.push(entry));
    expect(entries).toEqual([{ seq: 1, command: { type: "cancel", taskId: "a" } }]);
  });

  it("lets a silent owner's tree be taken, and then fences that owner off", async () => {
    const { url } = await startRedis();
    const [slow, quick] = [await connect(url), await connect(url)];
    const old = await started(openRedisJournal(slow, { leaseMs: 200 }));
    const lost = lastValueFrom(old.inbox(0)).catch((error) => error.message);
    // Everything on its connection now waits behind this.
    const paused = slow.client.blpop("go on", 0);

    const journal = openRedisJournal(quick);
    const next = await until(() => journal.acquire("a").catch(() => undefined));
    await quick.client.lpush("go on", "");
    await paused;
    await expect(old.append([event(2, "stale")], lazily)).rejects.toThrow("lease");
    expect(await lost).toMatch("lease");
    await next.append([event(2)], lazily);
    expect(await journal.read("a")).toEqual([event(1), event(2)]);
  });

  it("loses nothing, and keeps its owner, when Redis restarts", async () => {
    const redis = await startRedis();
    const journal = openRedisJournal(await connect(redis.url), { leaseMs: 200 });
    const lease = await started(journal);
    const events = Array.from({ length: 200 }, (_, index) => event(index + 2));
    const appended = events.map((one) => lease.append([one], lazily));
    await appended[20];
    await redis.restart();
    await Promise.all(appended);
    expect(await journal.read("a", 1)).toEqual(events);
  });

  it("leaves a tree in a newer format untouched", async () => {
    const broker = await connect((await startRedis()).url);
    const journal = openRedisJournal(broker);
    await (await started(journal)).release();
    await broker.client.hset("troupe:tree:a", "format", 99);
    await expectRefusal(journal.acquire("a"), "Update Troupe");
    await expectRefusal(journal.read("a"), "Update Troupe");
  });
});
