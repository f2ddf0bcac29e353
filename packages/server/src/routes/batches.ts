import { commandOf, RowCategory } from "@troupe/batch";
import type { Row } from "@troupe/runtime";
import { Hono } from "hono";
import * as z from "zod";
import { Deletion } from "../choices.ts";
import { type Backend, bodyOf, parsed } from "../context.ts";
import { patchView } from "../patch.ts";
import type { BatchView, RowView } from "../wire.ts";
import { reportAddress } from "./reports.ts";

/** More tries at one row than anyone compares. */
const MOST_TRIES = 1000;

const Page = z
  .object({ offset: z.coerce.number().int().nonnegative(), category: RowCategory, search: z.string(), id: z.string() })
  .partial();
const RowId = z.object({ row: z.string() });
const Choice = z.strictObject({ only: z.array(z.string()), except: z.array(z.string()) }).partial();
/** The page can keep a retry from merging. To merge, it applies. */
const Retry = Choice.extend({ apply: z.literal(false).optional() });

const rowView = (row: Row): RowView => ({ ...row, check: row.verify && commandOf(row.verify) });

export const batchRoutes = ({ runtime: { batches } }: Backend, token: string): Hono =>
  new Hono()
    .get("/fleet", async (c) => c.json((await batches.fleet()) ?? null))
    .get("/batches", async (c) => c.json(await batches.list()))
    .get("/batches/:id", async (c) => {
      const status = await batches.status(c.req.param("id"), parsed(Page, c.req.query()));
      return c.json<BatchView>({ ...status, rows: status.rows.map(rowView), report: reportAddress(token, status) });
    })
    .delete("/batches/:id", async (c) => c.json(await batches.remove(c.req.param("id"), await bodyOf(c, Deletion))))
    .get("/batches/:id/tries", async (c) => {
      const { row } = parsed(RowId, c.req.query());
      return c.json((await batches.status(c.req.param("id"), { triesAt: row, limit: MOST_TRIES })).rows);
    })
    .get("/batches/:id/patch", async (c) => {
      const { row } = parsed(RowId, c.req.query());
      return c.json(patchView(await batches.patch(c.req.param("id"), row)));
    })
    .post("/batches/:id/:action", async (c, next) => {
      const { id, action } = c.req.param();
      if (action !== "retry" && action !== "apply" && action !== "undo" && action !== "cancel") return next();
      await batches[action](id, await bodyOf(c, action === "retry" ? Retry : Choice));
      return c.json({ id }, 202);
    });
