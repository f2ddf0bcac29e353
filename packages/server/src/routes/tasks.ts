import { Command, type Image } from "@troupe/protocol";
import { toImage } from "@troupe/runtime";
import { Hono } from "hono";
import { stream } from "hono/streaming";
import * as z from "zod";
import { Choices, Deletion, forNewTask, forOldTask } from "../choices.ts";
import { type Backend, bodyOf, parsed } from "../context.ts";
import { exportTask } from "../export.ts";

const Start = Choices.extend({ prompt: z.string(), review: z.boolean().optional() });
const Resume = Choices.extend({ message: z.string().optional() });
/** `allow` is for the run that the command begins, if nobody runs its tree. */
const Sent = Command.and(z.object({ allow: Choices.shape.allow }));

const After = z.object({ after: z.coerce.number().int().nonnegative().default(0) });
const Seq = z.object({ seq: z.coerce.number().int() });
const Export = z.object({ format: z.enum(["markdown", "html"]) });

const checked = (images?: Image[]) => images?.map(({ base64 }) => toImage(Buffer.from(base64, "base64")));

export function taskRoutes({ runtime, defaults, assets }: Backend): Hono {
  return new Hono()
    .get("/tasks", async (c) => c.json(await runtime.search(c.req.query("search") ?? "")))
    .post("/tasks", async (c) => {
      const { prompt: text, images, ...chosen } = await bodyOf(c, Start);
      const session = runtime.createSession();
      await session.say({ text, images: checked(images) }, forNewTask(defaults, chosen));
      return c.json({ id: session.id }, 201);
    })
    .post("/commands", async (c) => {
      const { allow, ...command } = await bodyOf(c, Sent);
      const session = runtime.openSession(command.taskId);
      const options = forOldTask(defaults, allow ? { allow } : {});
      if (command.type === "decide") return c.json(await session.decide(command, options), 202);
      await (command.type === "message"
        ? session.say({ ...command, images: checked(command.images) }, options)
        : runtime.send(command));
      return c.json({}, 202);
    })
    .get("/tasks/:id", async (c) => c.json(await runtime.show(c.req.param("id"))))
    .delete("/tasks/:id", async (c) => c.json(await runtime.remove(c.req.param("id"), await bodyOf(c, Deletion))))
    .get("/tasks/:id/history", async (c) => c.json(await runtime.history(c.req.param("id"))))
    .post("/tasks/:id/resume", async (c) => {
      const chosen = await bodyOf(c, Resume);
      const { id } = await runtime.resume(c.req.param("id"), forOldTask(defaults, chosen));
      return c.json({ id });
    })
    .get("/tasks/:id/export", async (c) => {
      const { format } = parsed(Export, c.req.query());
      return c.text(await exportTask(runtime, c.req.param("id"), { format, assets }));
    })
    .get("/tasks/:id/requests/:seq", async (c) =>
      c.json(await runtime.wireRequest(c.req.param("id"), parsed(Seq, c.req.param()).seq)),
    )
    .get("/tasks/:id/events", async (c) => {
      const { after } = parsed(After, c.req.query());
      const gone = new AbortController();
      const frames = runtime.openSession(c.req.param("id")).follow({ after, signal: gone.signal });
      // Read before the response begins, so that an unknown task gets an error status.
      const first = await frames.next();
      c.header("content-type", "application/x-ndjson");
      return stream(
        c,
        async (body) => {
          body.onAbort(() => gone.abort());
          await body.writeln(JSON.stringify(first.value));
          for await (const frame of frames) await body.writeln(JSON.stringify(frame));
        },
        // The page connects again, and is then told what is wrong.
        (_, body) => body.close(),
      );
    });
}
