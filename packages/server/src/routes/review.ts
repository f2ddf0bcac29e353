import { Hono } from "hono";
import * as z from "zod";
import { Choices, forOldTask } from "../choices.ts";
import { type Backend, bodyOf, parsed } from "../context.ts";
import { patchView } from "../patch.ts";

const Checkpoint = z.object({ at: z.coerce.number().optional() });
const Fork = Choices.extend({ seq: z.int(), message: z.string().optional() });
const Restore = z.strictObject({ seq: z.int(), to: z.int(), conversation: z.boolean() }).partial();

export const reviewRoutes = ({ runtime, defaults }: Backend): Hono =>
  new Hono()
    .get("/tasks/:id/diff", async (c) => {
      const { patch } = await runtime.diff(c.req.param("id"), {
        ...parsed(Checkpoint, c.req.query()),
        relative: true,
        withIgnored: true,
        standing: true,
      });
      return c.json(patchView(patch));
    })
    .post("/tasks/:id/fork", async (c) => {
      const { id } = await runtime.fork(c.req.param("id"), forOldTask(defaults, await bodyOf(c, Fork)));
      return c.json({ id }, 201);
    })
    .post("/tasks/:id/restore", async (c) =>
      c.json(await runtime.restore(c.req.param("id"), await bodyOf(c, Restore))),
    );
