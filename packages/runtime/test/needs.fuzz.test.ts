import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "@troupe/protocol";
import { finish, seeded } from "@troupe/testkit";
import fc from "fast-check";
import { expect, it } from "vitest";
import { batchScene, rowOf } from "./batch-scene.ts";

type Row = { id: string; needs: string[] };

const WORDS = ["a", "b", "c", "7", "__proto__", "null"];

/** The ids that can be reached by taking, again and again, the rows that need only what has been taken. */
function reachable(rows: Row[]): Set<string> {
  const taken = new Set<string>();
  for (const _ of rows) for (const { id, needs } of rows) if (needs.every((need) => taken.has(need))) taken.add(id);
  return taken;
}

/** Rows that each need some of those before them, and then in any order. */
const acyclic = (ids: string[]) =>
  fc
    .shuffledSubarray(ids, { minLength: 2 })
    .chain((order) => fc.tuple(...order.map((id, n) => fc.subarray(order.slice(0, n)).map((needs) => ({ id, needs })))))
    .chain((rows) => fc.shuffledSubarray(rows, { minLength: rows.length }));

it("refuses a table exactly if its `needs` have a cycle or an unknown id", async () => {
  const s = await batchScene(() => finish());
  const file = join(s.folder, "rows.json");
  const graphs = (ids: string[], separator: fc.Arbitrary<string | undefined>) =>
    fc.tuple(acyclic(ids), fc.array(fc.tuple(fc.nat(), fc.constantFrom(...ids)), { maxLength: 2 }), separator);
  const table = fc.oneof(
    graphs(WORDS, fc.constantFrom(",", " ", " , ")),
    graphs([...WORDS, "a b", "a,b", '["a"]', "é😀"], fc.constant(undefined)),
  );
  const property = fc.asyncProperty(table, async ([graph, strays, separator]) => {
    const rows = graph.map(({ id, needs }, n) => ({
      id,
      needs: [...needs, ...strays.flatMap(([at, need]) => (at % graph.length === n ? need : []))],
    }));
    const cells = rows.map(({ id, needs }) => ({ id, prompt: "p", needs: separator ? needs.join(separator) : needs }));
    writeFileSync(file, JSON.stringify(cells));
    const planned = await s.runtime.batches.preview({ file, workspace: s.workspace }).catch((error) => error);

    if (reachable(rows).size === rows.length) {
      const expected = rows.map(({ id, needs }) => ({ id, needs: needs.length > 0 ? [...new Set(needs)] : undefined }));
      expect(planned).toMatchObject(expected);
      return;
    }
    const hasUnknown = rows.some(({ needs }) => needs.some((need) => !rows.some(({ id }) => id === need)));
    expect(planned).toBeInstanceOf(UsageError);
    expect(planned.message).toMatch(hasUnknown ? /"needs": No row has the id/ : /"needs": Rows need each other/);
  });
  await fc.assert(property, seeded(1, 100));
});

it("starts a row once, after all that it needs has succeeded, and never if one of those fails", async () => {
  let batch = { id: "", delays: [0] };
  /** For each start of a row: the rows that had succeeded by then. */
  let starts: [id: string, succeeded: string[]][] = [];
  const s = await batchScene(async (request) => {
    const { rows } = await s.runtime.batches.status(batch.id, { category: "succeeded" });
    starts.push([rowOf(request), rows.map(({ id }) => id)]);
    await sleep(batch.delays[WORDS.indexOf(rowOf(request))]);
    return finish();
  });
  let batches = 0;
  const property = fc.asyncProperty(
    acyclic(WORDS),
    fc.subarray(WORDS, { maxLength: 1 }),
    fc.integer({ min: 1, max: 4 }),
    fc.tuple(...WORDS.map(() => fc.nat(30))),
    async (rows, failing, concurrency, delays) => {
      [batch, starts] = [{ id: `b${++batches}`, delays }, []];
      const cells = rows.map((row) => ({
        ...row,
        prompt: `ROW-${row.id}`,
        verify: failing.includes(row.id) ? "false" : "",
      }));
      const { counts } = await s.batch(cells, { id: batch.id, concurrency, attempts: 1 });

      const succeeding = reachable(rows.filter(({ id }) => !failing.includes(id)));
      const starting = rows.filter(({ needs }) => needs.every((need) => succeeding.has(need)));
      expect(starts.map(([id]) => id).sort()).toEqual(starting.map(({ id }) => id).sort());
      for (const { id, needs } of starting) expect(new Map(starts).get(id)).toEqual(expect.arrayContaining(needs));
      expect(counts).toMatchObject({ succeeded: succeeding.size, waiting: rows.length - starting.length });
    },
  );
  await fc.assert(property, seeded(1, 3));
});
