import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import type { AddressInfo, Socket } from "node:net";
import { join } from "node:path";
import { isListed, proxyFor } from "@troupe/protocol";
import type { Environment } from "@troupe/workspace";
import { RequestError, Server } from "proxy-chain";

/** On Linux the proxy's port is on the command's own loopback, where any number is free. */
const INNER_PORT = 43128;
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/** A confined command's only way out: an HTTP proxy that connects to the allowed hosts and no others. */
export interface SandboxProxy {
  /** Where the command finds it, on its loopback. */
  port: number;
  /** On Linux it listens here, and a relay in the sandbox passes the port's connections on. */
  socket?: string;
  /** What tells programs to use it. */
  variables: Environment;
  /** The hosts that it has turned down. */
  refused: ReadonlySet<string>;
  close(): Promise<void>;
}

/** The library takes a connection with no remote address for a dead one, and on a Unix socket none has one. */
class LocalServer extends Server {
  override onConnection(socket: Socket): void {
    this.registerConnection(socket.on("error", () => {}));
  }
}

export async function startProxy(allowHosts: readonly string[], env: Environment): Promise<SandboxProxy> {
  const refused = new Set<string>();
  const proxy = new LocalServer({
    prepareRequestFunction({ request, hostname, port, isHttp }) {
      const target = `${hostname}:${port}`;
      // A company's proxy gets a tunnel's target as it was written, and must not be able to read it differently.
      if (!isListed(allowHosts, hostname, port) || (!isHttp && request.url !== target)) {
        refused.add([80, 443].includes(port) ? hostname : target);
        // The library knows this error by the name of its class, which bundling changes.
        throw Object.assign(new RequestError(`The sandbox does not reach ${target}.\n`, 403), { name: "RequestError" });
      }
      return { upstreamProxyUrl: isHttp ? undefined : proxyFor(new URL(`https://${target}`), env) };
    },
  });
  // In /tmp whatever TMPDIR says, because no other confined command can see what is there.
  const folder = process.platform === "darwin" ? undefined : await mkdtemp("/tmp/troupe-proxy-");
  const socket = folder && join(folder, "socket");
  await once(proxy.server.listen(socket ? { path: socket } : { host: "127.0.0.1", port: 0 }), "listening");
  // A command that is left running when Troupe ends must not hold it up.
  proxy.server.unref();
  const port = socket ? INNER_PORT : (proxy.server.address() as AddressInfo).port;
  return {
    port,
    socket,
    refused,
    variables: proxyVariables(port, allowHosts),
    async close() {
      await proxy.close(true);
      if (folder) await rm(folder, { recursive: true, force: true });
    },
  };
}

function proxyVariables(port: number, allowHosts: readonly string[]): Environment {
  const url = `http://127.0.0.1:${port}`;
  // A loopback name means the command's own servers, unless the user has allowed the machine's by that name.
  const isAllowed = (name: string) => allowHosts.some((host) => host.toLowerCase().replace(/:\d+$/, "") === name);
  const direct = LOOPBACK.filter((name) => !isAllowed(name)).join(",");
  const usual = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: undefined, NO_PROXY: direct.replace(/[[\]]/g, "") };
  return {
    ...usual,
    ...Object.fromEntries(Object.entries(usual).map(([name, value]) => [name.toLowerCase(), value])),
    ...{ npm_config_proxy: url, npm_config_https_proxy: url, YARN_HTTP_PROXY: url, YARN_HTTPS_PROXY: url },
    NODE_USE_ENV_PROXY: "1",
  };
}
