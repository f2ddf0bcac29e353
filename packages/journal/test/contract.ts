// What every implementation of the Journal port must do.
import { type Journal, NO_USAGE, UsageError } from "@troupe/protocol";
import { firstValueFrom, lastValueFrom, take, toArray } from "rxjs";
import { describe, expect, it, onTestFinished } from "vitest";

/** Makes an empty store, and returns a function that opens another journal on it, as another process would. */
export type JournalFactory = () => Promise<() => Journal | Promise<Journal>>;

export const event = (seq, text = `event ${seq}`) => ({
  seq,
  at: 1000 + seq,
  taskId: "a",
  type: "message.queued",
  text,
});
const message = (text) => ({ type: "message", taskId: "a", text });
const lazily = { sync: false };

export const summary = {
  id: "a",
  mode: "code",
  status: "completed",
  result: "done",
  output: null,
  held: false,
  error: null,
  usage: NO_USAGE,
  waiting: [],
  declined: [],
  title: "a task",
  workspace: "/project",
  provider: "openai",
  model: "small",
  checkpoints: 0,
  unmerged: false,
  createdAt: 1,
  updatedAt: 2,
  children: [],
};

export async function started(journal, rootId = "a") {
  const lease = await journal.create(rootId);
  await lease.append([event(1)], lazily);
  return lease;
}

export async function expectRefusal(promise, words) {
  await expect(promise).rejects.toThrow(UsageError);
  await expect(promise).rejects.toThrow(words);
}

const textsOf = async (inbox$, count) =>
  (await lastValueFrom(inbox$.pipe(take(count), toArray()))).map((entry) => entry.command.text);

export function describeJournal(name: string, factory: JournalFactory) {
  async function twoJournals() {
    const open = await factory();
    const journals = [await open(), await open()];
    onTestFinished(async () => void (await Promise.all(journals.map((journal) => journal.close()))));
    return journals;
  }

  describe(`${name}: events`, () => {
    it("reads back what was appended, from any point and through any journal", async () => {
      const [ours, theirs] = await twoJournals();
      const lease = await ours.create("a");
      await lease.append([event(1), event(2)], lazily);
      await lease.append([], { sync: true });
      await lease.append([event(3)], { sync: true });
      expect(await theirs.read("a")).toEqual([event(1), event(2), event(3)]);
      expect(await theirs.read("a", 2)).toEqual([event(3)]);
      expect(await theirs.read("a", 3)).toEqual([]);
    });

    it("keeps any text exactly", async () => {
      const [journal] = await twoJournals();
      const texts = ["a\0b", "\ud800 alone", "\ufeff😀\r\n", "'); DROP TABLE events; --", "x".repeat(3_000_000)];
      const events = texts.map((text, index) => event(index + 1, text));
      await (await journal.create("a")).append(events, lazily);
      expect(await journal.read("a")).toEqual(events);
    });

    it("stores appends in the order of the calls, awaited or not", async () => {
      const [journal] = await twoJournals();
      const lease = await journal.create("a");
      const events = Array.from({ length: 20 }, (_, index) => event(index + 1));
      await Promise.all(events.map((one) => lease.append([one], lazily)));
      expect(await journal.read("a")).toEqual(events);
    });

    it("stores nothing of an append that has a gap or a repeat", async () => {
      const [journal] = await twoJournals();
      const lease = await started(journal);
      await expect(lease.append([event(2), event(4)], lazily)).rejects.toThrow("must be 3");
      await expect(lease.append([event(1)], lazily)).rejects.toThrow("must be 2");
      await lease.append([event(2, "second try")], lazily);
      expect(await journal.read("a")).toEqual([event(1), event(2, "second try")]);
    });
  });

  describe(`${name}: trees`, () => {
    it("lists the newest first, with a summary only while nobody holds it", async () => {
      const [ours, theirs] = await twoJournals();
      await (await started(ours, "b")).release(summary);
      await started(ours, "a");
      expect(await theirs.list()).toEqual([
        { rootId: "a", held: true },
        { rootId: "b", held: false, summary },
      ]);
      const again = await theirs.acquire("b");
      expect(await ours.find("b")).toEqual({ rootId: "b", held: true });
      await again.release();
      expect(await ours.find("b")).toEqual({ rootId: "b", held: false });
    });

    it("refuses an id that is taken or malformed", async () => {
      const [ours, theirs] = await twoJournals();
      await (await started(ours)).release();
      await ours.create("empty");
      await expectRefusal(theirs.create("a"), "already exists");
      await expectRefusal(theirs.create("empty"), "already exists");
      await expectRefusal(theirs.create("../a"), "letters, digits");
    });

    it("names a tree that does not exist", async () => {
      const [journal] = await twoJournals();
      expect(await journal.find("nobody")).toBeUndefined();
      await expectRefusal(journal.read("nobody"), "nobody");
      await expectRefusal(journal.acquire("nobody"), "nobody");
      await expectRefusal(journal.remove("nobody"), "nobody");
      await expectRefusal(journal.post("nobody", message("hello")), "nobody");
    });

    it("forgets a tree that never got an event", async () => {
      const [ours, theirs] = await twoJournals();
      const lease = await ours.create("a");
      expect(await theirs.list()).toEqual([]);
      await lease.release();
      expect(await theirs.find("a")).toBeUndefined();
      await started(theirs);
    });

    it("removes an idle tree with its commands, and no other", async () => {
      const [ours, theirs] = await twoJournals();
      await started(ours, "b");
      const lease = await started(ours);
      await ours.post("a", message("old"));
      await expectRefusal(theirs.remove("a"), "running");
      await lease.release(summary);
      await theirs.remove("a");
      expect(await ours.list()).toEqual([{ rootId: "b", held: true }]);

      const fresh = await ours.create("a");
      await ours.post("a", message("new"));
      expect(await ours.read("a")).toEqual([]);
      expect(await textsOf(fresh.inbox(0), 1)).toEqual(["new"]);
    });
  });

  describe(`${name}: leases`, () => {
    it("says that a held tree is running, to its holder too", async () => {
      const [ours, theirs] = await twoJournals();
      await started(ours);
      await expectRefusal(theirs.acquire("a"), "running");
      await expectRefusal(ours.acquire("a"), "running");
    });

    it("gives a free tree to exactly one of those who ask", async () => {
      const [ours, theirs] = await twoJournals();
      await (await started(ours)).release();
      const attempts = await Promise.allSettled([ours, theirs, ours, theirs].map((journal) => journal.acquire("a")));
      expect(attempts.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
    });

    it("leaves a released lease no power over the next one", async () => {
      const [journal] = await twoJournals();
      await started(journal, "b");
      const old = await started(journal);
      await old.release();
      const next = await journal.acquire("a");
      await expect(old.append([event(2, "stale")], lazily)).rejects.toThrow("lease");
      await old.release(summary);
      await next.append([event(2)], lazily);
      expect(await journal.read("a")).toEqual([event(1), event(2)]);
      expect(await journal.find("a")).toEqual({ rootId: "a", held: true });
    });

    it("gives up its leases on closing", async () => {
      const [ours, theirs] = await twoJournals();
      const lease = await started(ours);
      await ours.close();
      await theirs.acquire("a");
      await expect(lease.append([event(2)], lazily)).rejects.toThrow("lease");
    });
  });

  describe(`${name}: inbox`, () => {
    it("delivers waiting commands, then new ones from anywhere, in order and to their own tree", async () => {
      const [ours, theirs] = await twoJournals();
      await started(ours, "b");
      await (await started(ours)).release();
      await theirs.post("a", message("waiting"));
      const texts = textsOf((await ours.acquire("a")).inbox(0), 4);
      await theirs.post("a", message("far"));
      await ours.post("b", message("not for a"));
      await ours.post("a", message("near"));
      await theirs.post("a", message("far again"));
      expect(await texts).toEqual(["waiting", "far", "near", "far again"]);
    });

    it("skips what an earlier owner has read", async () => {
      const [ours, theirs] = await twoJournals();
      const first = await started(ours);
      await ours.post("a", message("one"));
      await ours.post("a", message("two"));
      const { seq } = await firstValueFrom(first.inbox(0));
      await first.release();
      expect(await textsOf((await theirs.acquire("a")).inbox(seq), 1)).toEqual(["two"]);
    });

    it("numbers each command, and lists those after a number without a lease", async () => {
      const [ours, theirs] = await twoJournals();
      await (await started(ours)).release();
      const first = await ours.post("a", message("one"));
      const seq = await theirs.post("a", message("two"));
      expect(await ours.commands("a", first)).toEqual([{ seq, command: message("two") }]);
    });

    it("keeps the order when a subscriber posts", async () => {
      const [journal] = await twoJournals();
      const lease = await started(journal);
      await journal.post("a", message("one"));
      await journal.post("a", message("two"));
      const texts = [];
      lease.inbox(0).subscribe(({ command }) => {
        if (command.text === "one") journal.post("a", message("three"));
        texts.push(command.text);
      });
      await expect.poll(() => texts, { timeout: 30_000 }).toEqual(["one", "two", "three"]);
    });

    it("refuses a malformed command", async () => {
      const [journal] = await twoJournals();
      await started(journal);
      await expectRefusal(journal.post("a", message("")), "text");
    });

    it("completes on release", async () => {
      const [journal] = await twoJournals();
      const lease = await started(journal);
      const texts = textsOf(lease.inbox(0), 1);
      await lease.release();
      expect(await texts).toEqual([]);
      expect(await textsOf(lease.inbox(0), 1)).toEqual([]);
    });
  });
}
