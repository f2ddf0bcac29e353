import { categoryOf, jobOf } from "@troupe/batch";
import type { Batches, Row } from "@troupe/runtime";
import { Hono } from "hono";
import * as z from "zod";
import { type Backend, bodyOf, parsed } from "../context.ts";
import { patchView } from "../patch.ts";
import type { BatchView } from "../wire.ts";

const PAGE = 100;
const SEARCHED_AT_ONCE = 1000;

const Page = z.object({
  offset: z.coerce.number().int().nonnegative().default(0),
  category: z.enum(["succeeded", "failed", "running", "waiting"]).optional(),
});
const RowId = z.object({ row: z.string() });
const Try = z.object({ id: z.string(), model: z.string().optional() });
const Choice = z.strictObject({ only: z.array(z.string()), except: z.array(z.string()) }).partial();

/** The first rows from `offset` on that stand as asked. */
async function pageOf(batches: Batches, id: string, { offset, category }: z.infer<typeof Page>): Promise<BatchView> {
  const limit = category ? SEARCHED_AT_ONCE : PAGE;
  const rows: BatchView["rows"] = [];
  for (let from = offset; ; from += limit) {
    const status = await batches.status(id, { offset: from, limit });
    for (const [index, row] of status.rows.entries()) {
      if (category && categoryOf(row) !== category) continue;
      const next = from + index + 1;
      if (rows.push(row) === PAGE && next < status.counts.total) return { ...status, rows, next };
    }
    if (status.rows.length < limit || rows.length >= status.counts[category ?? "total"]) return { ...status, rows };
  }
}

/** The repeats and models of the same row of the table as this one, which may be on any page. */
async function triesOf(batches: Batches, id: string, row: Pick<Row, "id" | "model">): Promise<Row[]> {
  const tries: Row[] = [];
  for (let offset = 0; ; offset += SEARCHED_AT_ONCE) {
    const { rows } = await batches.status(id, { offset, limit: SEARCHED_AT_ONCE });
    tries.push(...rows.filter((other) => jobOf(other) === jobOf(row)));
    if (rows.length < SEARCHED_AT_ONCE) return tries;
  }
}

export const batchRoutes = ({ runtime: { batches } }: Backend): Hono =>
  new Hono()
    .get("/fleet", async (c) => c.json((await batches.fleet()) ?? null))
    .get("/batches", async (c) => c.json(await batches.list()))
    .get("/batches/:id", async (c) => c.json(await pageOf(batches, c.req.param("id"), parsed(Page, c.req.query()))))
    .get("/batches/:id/tries", async (c) =>
      c.json(await triesOf(batches, c.req.param("id"), parsed(Try, c.req.query()))),
    )
    .get("/batches/:id/patch", async (c) => {
      const { row } = parsed(RowId, c.req.query());
      return c.json(patchView(await batches.patch(c.req.param("id"), row)));
    })
    .post("/batches/:id/:action", async (c, next) => {
      const { id, action } = c.req.param();
      if (action !== "retry" && action !== "apply" && action !== "undo" && action !== "cancel") return next();
      await batches[action](id, await bodyOf(c, Choice));
      return c.json({ id }, 202);
    });
