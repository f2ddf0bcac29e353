// A batch's report opens in a tab of its own, where a link can send no token. So its address holds a key, which is
// made from the token and opens nothing but that report and its patches.
import { createHmac } from "node:crypto";
import type { BatchSummary } from "@troupe/runtime";
import { Hono } from "hono";
import { createMiddleware } from "hono/factory";
import { secureHeaders } from "hono/secure-headers";
import { stream } from "hono/streaming";
import type { Backend } from "../context.ts";
import { isToken } from "../guard.ts";

const keyOf = (token: string, batchId: string): string =>
  createHmac("sha256", token).update(`report ${batchId}`).digest("base64url");

/** Relative to the page. */
export const reportAddress = (token: string, { id }: Pick<BatchSummary, "id">): string =>
  `reports/${id}/${keyOf(token, id)}/report.html`;

/** The sandbox gives a report an origin of its own, apart from the storage that holds the token. */
const reportHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    styleSrc: ["'unsafe-inline'"],
    frameAncestors: ["'none'"],
    sandbox: [],
  },
  // A browser refuses to show a sandboxed document that has this policy.
  crossOriginOpenerPolicy: false,
  strictTransportSecurity: false,
});

export function reportRoutes({ runtime: { batches } }: Backend, token: string): Hono {
  const needsKey = createMiddleware(async (c, next) =>
    isToken(c.req.param("key"), keyOf(token, c.req.param("id") ?? ""))
      ? next()
      : c.text("This address is no longer good. Open the report from its batch's page.", 401),
  );
  return new Hono()
    .use("/:id/:key/*", reportHeaders, needsKey)
    .get("/:id/:key/report.html", async (c) => {
      const pieces = await batches.reportPage(c.req.param("id"));
      c.header("content-type", "text/html; charset=utf-8");
      return stream(c, async (body) => {
        for await (const piece of pieces) if ((await body.write(piece)).aborted) return;
      });
    })
    .get("/:id/:key/patches/:name", async (c) => {
      const { id, name } = c.req.param();
      const taskId = name.replace(/\.patch$/, "");
      const row = (await batches.status(id, { search: taskId })).rows.find((one) => one.taskId === taskId);
      if (!row) return c.notFound();
      return c.body(Buffer.from(await batches.patch(id, row.id)), 200, { "content-type": "text/plain; charset=utf-8" });
    });
}
