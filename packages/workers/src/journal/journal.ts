import { randomUUID } from "node:crypto";
import {
  Command,
  FORMAT_VERSION,
  type InboxEntry,
  type Journal,
  type JournalEvent,
  type Lease,
  messageOf,
  parseStoredEvent,
  RootId,
  Summary,
  type TreeRecord,
  UsageError,
} from "@troupe/protocol";
import * as z from "zod";
import type { Argument, Broker } from "../redis/broker.ts";
import { inboxChannel, RedisLease } from "./lease.ts";
import { ACQUIRE, CREATE, DESCRIBE, keysOf, POST, REMOVE, TREES } from "./scripts.ts";

/** How long after its holder's last sign of life a tree can be taken by another. */
const LEASE_MS = 8000;

const REFUSALS = {
  taken: (rootId: string) => `A task with the id ${rootId} already exists.`,
  missing: (rootId: string) => `There is no task with the id ${rootId}.`,
  running: (rootId: string) => `Task ${rootId} is running. Stop it or let it finish first.`,
  newer: (rootId: string) => `Task ${rootId} was written by a newer Troupe. Update Troupe.`,
};

const Answer = z.enum(["ok", "taken", "missing", "running", "newer"]);
const Description = z.tuple([z.number(), z.number(), z.coerce.number(), z.string().nullable()]).nullable();

/** The journal that all users of a Redis share. Closing it leaves the broker open. */
export const openRedisJournal = (broker: Broker, { leaseMs = LEASE_MS } = {}): Journal =>
  new RedisJournal(broker, leaseMs);

class RedisJournal implements Journal {
  readonly #broker: Broker;
  readonly #leaseMs: number;
  readonly #leases = new Set<Lease>();

  constructor(broker: Broker, leaseMs: number) {
    this.#broker = broker;
    this.#leaseMs = leaseMs;
  }

  async create(rootId: string): Promise<Lease> {
    const problem = RootId.safeParse(rootId).error?.issues[0]?.message;
    if (problem) throw new UsageError(`Cannot use the id ${JSON.stringify(rootId)}: ${problem}.`);
    return this.#lease(CREATE, rootId);
  }

  acquire(rootId: string): Promise<Lease> {
    return this.#lease(ACQUIRE, rootId);
  }

  async read(rootId: string, seq = 0): Promise<JournalEvent[]> {
    const [, events] = keysOf(rootId);
    const [tree, lines] = await Promise.all([this.#describe(rootId), this.#broker.client.lrange(events, seq, -1)]);
    if (!tree) throw new UsageError(REFUSALS.missing(rootId));
    if (tree.format > FORMAT_VERSION) throw new UsageError(REFUSALS.newer(rootId));
    return lines.map((json, index) => {
      try {
        return parseStoredEvent(JSON.parse(json));
      } catch (cause) {
        const fault = cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause);
        throw new Error(`Event ${seq + index + 1} of task ${rootId} in Redis is damaged: ${fault}`, { cause });
      }
    });
  }

  async find(rootId: string): Promise<TreeRecord | undefined> {
    return (await this.#describe(rootId))?.record;
  }

  async list(): Promise<TreeRecord[]> {
    const rootIds = await this.#broker.client.zrevrange(TREES, 0, -1);
    const trees = await Promise.all(rootIds.map((rootId) => this.#describe(rootId)));
    return trees.flatMap((tree) => (tree?.started ? [tree.record] : []));
  }

  async post(rootId: string, command: Command): Promise<number> {
    // A bad command, once stored, would break the inbox of every later owner.
    const { data, error } = Command.safeParse(command);
    if (error) throw new UsageError(`Invalid command: ${z.prettifyError(error).replace(/\s+/g, " ")}`);
    const seq = await this.#broker.script(POST, keysOf(rootId), [rootId, randomUUID(), JSON.stringify(data)]);
    if (typeof seq !== "number") throw new UsageError(REFUSALS.missing(rootId));
    this.#broker.publish(inboxChannel(rootId), "");
    return seq;
  }

  async commands(rootId: string, seq: number): Promise<InboxEntry[]> {
    const [, , inbox] = keysOf(rootId);
    const lines = await this.#broker.client.lrange(inbox, seq, -1);
    return lines.map((json, index) => ({ seq: seq + index + 1, command: Command.parse(JSON.parse(json)) }));
  }

  remove(rootId: string): Promise<void> {
    return this.#change(REMOVE, rootId, []);
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#leases].map((lease) => lease.release()));
  }

  async #lease(script: string, rootId: string): Promise<Lease> {
    const lease = new RedisLease(this.#broker, rootId, this.#leaseMs);
    await this.#change(script, rootId, [lease.token, this.#leaseMs, FORMAT_VERSION]);
    this.#leases.add(lease);
    try {
      await lease.begin(() => this.#leases.delete(lease));
      return lease;
    } catch (error) {
      await lease.release();
      throw error;
    }
  }

  async #change(script: string, rootId: string, args: Argument[]): Promise<void> {
    const answer = Answer.parse(await this.#broker.script(script, keysOf(rootId), [rootId, ...args]));
    if (answer !== "ok") throw new UsageError(REFUSALS[answer](rootId));
  }

  async #describe(rootId: string) {
    const description = Description.parse(await this.#broker.script(DESCRIBE, keysOf(rootId), [rootId]));
    if (!description) return undefined;
    const [held, events, format, json] = description;
    // A summary only saves folding the events, so one in another shape counts as absent.
    const summary = Summary.safeParse(JSON.parse(json ?? "null")).data;
    const record: TreeRecord = { rootId, held: held === 1, ...(summary && { summary }) };
    return { record, format, started: events > 0 };
  }
}
