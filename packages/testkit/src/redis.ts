import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { describeWith } from "./programs.ts";
import { scratchDir } from "./scratch.ts";

export interface RedisServer {
  url: string;
  port: number;
  /** Kills it, as a crash would. */
  stop(): Promise<void>;
  /** Kills it if it runs, and starts it again on the same port and files. */
  restart(): Promise<void>;
}

/** `describe` for tests that need `redis-server`. Without it they are skipped, loudly; in CI they fail. */
export const describeWithRedis = (name: string, tests: () => void): void => describeWith(["redis-server"], name, tests);

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** A Redis with an append-only file, ended after the running test. `config` takes the names of redis.conf. */
export async function startRedis(config: Record<string, string | number> = {}): Promise<RedisServer> {
  const port = await freePort();
  const settings = { port, bind: "127.0.0.1", dir: scratchDir(), save: "", appendonly: "yes", ...config };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  let server: ChildProcess | undefined;

  async function stop(): Promise<void> {
    if (server?.kill("SIGKILL")) await once(server, "exit");
  }

  async function restart(): Promise<void> {
    await stop();
    server = spawn("redis-server", args, { stdio: ["ignore", "pipe", "inherit"] });
    await ready(server);
  }

  onTestFinished(stop);
  await restart();
  return { url: `redis://127.0.0.1:${port}`, port, stop, restart };
}

function ready(server: ChildProcess): Promise<void> {
  let log = "";
  return new Promise((resolve, reject) => {
    server.on("error", reject).on("close", () => reject(new Error(`redis-server did not start:\n${log}`)));
    server.stdout?.on("data", (text) => {
      log += text;
      if (/ready to accept/i.test(log)) resolve();
    });
  });
}
