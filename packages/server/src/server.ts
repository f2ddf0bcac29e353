import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { messageOf, UsageError } from "@troupe/protocol";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { except } from "hono/combine";
import type { Backend } from "./context.ts";
import { needsToken, ownHostAndOrigin, ownNames, strictHeaders } from "./guard.ts";
import { ASSET_TYPES, BUNDLED_ASSETS, page, readAsset } from "./page.ts";
import { batchRoutes } from "./routes/batches.ts";
import { projectRoutes } from "./routes/project.ts";
import { reportRoutes } from "./routes/reports.ts";
import { reviewRoutes } from "./routes/review.ts";
import { settingsRoutes } from "./routes/settings.ts";
import { taskRoutes } from "./routes/tasks.ts";

/** Room for a message with a few pasted screenshots. */
const MAX_BODY_MB = 32;

export interface ServerOptions extends Pick<Backend, "runtime">, Partial<Omit<Backend, "runtime">> {
  /** 127.0.0.1 by default. */
  host?: string;
  /** Any free one by default. */
  port?: number;
  /** Further names in the Host header, such as a proxy's. */
  allowedHosts?: readonly string[];
  /** Who may show the page in a frame, as sources of a Content Security Policy. By default nobody may. */
  frameAncestors?: readonly string[];
  /** Further routes under `/api`, behind the same guards. */
  routes?: Hono;
}

export interface Server {
  /** The page's address, with the token. Add `#/tasks/ID` to open a task. */
  url: string;
  /** Leaves the runtime open, and its tasks running. */
  close(): Promise<void>;
}

function appOf(backend: Backend, token: string, options: ServerOptions & { host: string }): Hono {
  const app = new Hono();
  app.use(except("/reports/*", strictHeaders(options.frameAncestors ?? [])));
  app.use(ownHostAndOrigin(ownNames(options.host, options.allowedHosts ?? [])));
  app.use((c, next) => {
    c.header("cache-control", "no-store");
    return next();
  });
  app.use(
    "/api/*",
    needsToken(token),
    bodyLimit({
      maxSize: MAX_BODY_MB * 2 ** 20,
      onError: (c) => c.json({ error: `A request may have at most ${MAX_BODY_MB} MB.` }, 413),
    }),
  );
  app.route("/api", taskRoutes(backend));
  app.route("/api", reviewRoutes(backend));
  app.route("/api", batchRoutes(backend, token));
  app.route("/api", projectRoutes(backend));
  app.route("/api", settingsRoutes(backend));
  if (options.routes) app.route("/api", options.routes);
  app.route("/reports", reportRoutes(backend, token));

  const shell = page('<link rel="stylesheet" href="app.css">', '<script type="module" src="app.js"></script>');
  app.get("/", (c) => c.html(shell));
  for (const name of ["app.js", "app.css", "layout.js"] as const) {
    const headers = { "content-type": `${ASSET_TYPES[name]}; charset=utf-8` };
    app.get(`/${name}`, async (c) => c.body(await readAsset(backend.assets, name), 200, headers));
  }
  app.notFound((c) => c.json({ error: "There is nothing at this address." }, 404));
  app.onError((error, c) => c.json({ error: messageOf(error) }, error instanceof UsageError ? 400 : 500));
  return app;
}

/** Serves the web app and its API. Rejects with a `UsageError` if it cannot listen. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { runtime, env = process.env, defaults = {}, assets = BUNDLED_ASSETS, host = "127.0.0.1", port = 0 } = options;
  const token = randomBytes(24).toString("base64url");
  const app = appOf({ runtime, env, defaults, assets }, token, { ...options, host });
  // The providers' SDKs use the same globals, and need the real ones.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    const reason = error.code === "EADDRINUSE" ? "the port is in use" : error.message;
    throw new UsageError(`Cannot listen on ${host}, port ${port}: ${reason}.`);
  });
  const name = { "0.0.0.0": "127.0.0.1", "::": "[::1]" }[host] ?? (isIPv6(host) ? `[${host}]` : host);
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
