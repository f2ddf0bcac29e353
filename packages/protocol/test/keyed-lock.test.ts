import { setImmediate as settle } from "node:timers/promises";
import { expect, it } from "vitest";
import { KeyedLock } from "../src/keyed-lock.ts";

it("runs the work of one key in order, past a failure, and holds up no other key", async () => {
  const lock = new KeyedLock<string>();
  const done: string[] = [];
  const slow = lock.run(() => settle().then(() => done.push("slow")), "a");
  const failed = lock.run(() => Promise.reject(new Error("No")), "a");
  void lock.run(() => done.push("last"), "a");
  void lock.run(() => done.push("other"), "b");
  await lock.idle();
  expect(done).toEqual(["other", "slow", "last"]);
  await expect(slow).resolves.toBe(2);
  await expect(failed).rejects.toThrow("No");
});

it("is held until unsubscribed from, and skips a holder that stopped waiting", async () => {
  const lock = new KeyedLock();
  const held: string[] = [];
  const hold = (name: string) => lock.hold().subscribe(() => held.push(name));
  const [first, second] = [hold("first"), hold("second"), hold("third")];
  second.unsubscribe();
  await settle();
  expect(held).toEqual(["first"]);
  first.unsubscribe();
  await settle();
  expect(held).toEqual(["first", "third"]);
});
