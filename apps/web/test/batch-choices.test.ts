import { join } from "node:path";
import { byMark, finish, perTurn, until } from "@troupe/testkit";
import { expect, it } from "vitest";
import { describeInChromium, held, write } from "./scene.ts";

const start = (s, more = {}) =>
  s.runtime.batches.start({ ...s.defaults, id: "b", file: join(s.workspace, "rows.csv"), yes: true, ...more });
const openRow = (s, id) => s.page.locator(".batch-row > button", { hasText: new RegExp(`^${id}`) }).click();

describeInChromium("choosing a batch's rows on the page", (stage) => {
  it("cancels and retries one row, applies those that are ticked, and undoes one", async () => {
    const slow = held(write("c.txt", "C\n"));
    const s = await stage(
      byMark({ ONE: perTurn(write("a.txt", "A\n")), TWO: perTurn(write("b.txt", "B\n")), SLOW: perTurn(slow.step) }),
      { files: { "rows.csv": "id,prompt\na,ONE\nb,TWO\nc,SLOW\n" } },
    );
    const files = () => ["a.txt", "b.txt", "c.txt"].map(s.read);
    const run = await start(s);
    await s.open("batches/b");
    await openRow(s, "c");
    await s.press("Cancel this row");
    expect((await run.result).counts.succeeded).toBe(2);
    slow.release();
    await s.press("Retry");
    for (const id of ["c", "a"]) await s.page.getByLabel(`Choose ${id}`).check();
    await s.press("Apply 2 rows");
    await until(() => s.read("c.txt"));
    await s.press("Undo");
    await until(() => !s.read("c.txt"));
    expect(files()).toEqual(["A\n", undefined, undefined]);
  });

  it("compares the tries at one row, and applies the one that is picked", async () => {
    const script = (request) => (request.results.length > 0 ? finish() : write("a.txt", `by ${request.model}\n`));
    const s = await stage(script, { files: { "rows.csv": "id,prompt\na,ONE\nb,TWO\n" } });
    await (await start(s, { models: ["m1", "m2"] })).result;
    await s.open("batches/b");
    await openRow(s, "a@m1");
    await s.press("Compare the tries");
    const dialog = s.page.getByRole("dialog");
    for (const text of ["+by m1", "+by m2"]) await dialog.getByText(text).waitFor();
    expect(await dialog.locator("h3").allTextContents()).toEqual(["a@m1", "a@m2"]);
    await s.press("Pick this one");
    await until(() => s.read("a.txt") !== "AAA\n");
    expect(s.read("a.txt")).toBe("by m2\n");
  });
});
