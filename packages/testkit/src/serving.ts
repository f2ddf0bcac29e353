import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** A server on loopback for one test. `seen` has each request's path, and each tunnel's target, which it refuses. */
export async function serving(listener: RequestListener = (_, response) => response.end("hello")) {
  const seen: string[] = [];
  const server = createServer(listener).listen(0, "127.0.0.1");
  server.prependListener("request", ({ url }) => seen.push(`${url}`));
  server.on("connect", ({ url }, socket) => {
    seen.push(`CONNECT ${url}`);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}/`, host: `127.0.0.1:${port}`, port, seen };
}
