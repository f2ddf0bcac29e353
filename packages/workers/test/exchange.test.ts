import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cleanEnv, describeWithRedis, scratchDir, startRedis } from "@troupe/testkit";
import { openStore } from "@troupe/workspace";
import { expect, it } from "vitest";
import { SnapshotExchange } from "../src/exchange.ts";
import { connect } from "./connect.ts";

function machine(files = {}, limits = {}) {
  const [home, workspace] = [scratchDir(), scratchDir(files)];
  const store = openStore({ home, workspace, env: cleanEnv(home), limits });
  const snapshotWith = (text: string) => {
    writeFileSync(join(workspace, "a.txt"), text);
    return store.snapshot(workspace, { owner: "t" });
  };
  return { store, snapshotWith };
}

async function scene() {
  const broker = await connect((await startRedis()).url);
  return { broker, exchange: new SnapshotExchange(broker) };
}

describeWithRedis("snapshots in Redis", () => {
  it("travel whole to a fresh store, and after that only by what changed", async () => {
    const { exchange } = await scene();
    const noise = randomBytes(2_500_000);
    const [here, there] = [machine({ noise }), machine()];
    const [first, second] = [await here.snapshotWith("one"), await here.snapshotWith("two")];
    await exchange.push(here.store, first, { owner: "t" });
    await exchange.push(here.store, second, { owner: "t", known: [first, "0".repeat(40)] });
    expect((await exchange.entryOf(second)).bytes).toBeLessThan(500);

    await exchange.pull(there.store, second);
    expect(String(await there.store.read(second, "a.txt"))).toBe("two");
    expect((await there.store.read(second, "noise")).equals(noise)).toBe(true);
  });

  it("never make a fresh store fetch a long chain", async () => {
    const { exchange } = await scene();
    const [here, there] = [machine(), machine()];
    let known = [];
    for (let n = 0; n < 35; n++) {
      const snapshot = await here.snapshotWith(`${n}`);
      await exchange.push(here.store, snapshot, { owner: "t", known });
      known = [snapshot];
    }
    expect((await exchange.entryOf(known[0])).depth).toBe(2);
    await exchange.pull(there.store, known[0]);
    expect(String(await there.store.read(known[0], "a.txt"))).toBe("34");
  });

  it("stay for as long as an owner or a later snapshot needs them", async () => {
    const { broker, exchange } = await scene();
    const here = machine({ "b.txt": "BBB" });
    const [first, second] = [await here.snapshotWith("one"), await here.snapshotWith("two")];
    await exchange.push(here.store, first, { owner: "old" });
    await exchange.push(here.store, first, { owner: "old" });
    await exchange.push(here.store, second, { owner: "new", known: [first] });
    expect(await exchange.drop("old")).toBe(0);
    await exchange.pull(machine().store, second);

    expect(await exchange.drop("new")).toBeGreaterThan(0);
    expect(await broker.client.keys("*")).toEqual([]);
    await expect(exchange.pull(machine().store, second)).rejects.toThrow(`does not have the snapshot ${second}`);
  });

  it("are refused past the limit, and leave nothing behind", async () => {
    const { broker, exchange } = await scene();
    const here = machine({ noise: randomBytes(5000) }, { packBytes: 1000 });
    await expect(exchange.push(here.store, await here.snapshotWith(""), { owner: "t" })).rejects.toThrow(".gitignore");
    expect(await broker.client.keys("*")).toEqual([]);
  });
});
