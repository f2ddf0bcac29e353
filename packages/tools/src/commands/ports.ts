import { createServer, type Server } from "node:net";
import { hashOf } from "@troupe/workspace";
import type { Resource } from "../copy-resources.ts";

const PORTS = 10;
/** Above the ports of common services, and below those that systems give to outgoing connections. */
const RANGE = { from: 20_000, to: 32_000 };
/** Each block has one port more, on which its holder listens. The system frees that when the holder dies. */
const BLOCK = PORTS + 1;
const BLOCKS = Math.floor((RANGE.to - RANGE.from) / BLOCK);

export interface Ports extends Resource {
  /** Undefined where this process may not listen at all, and so its commands may not either. */
  first: number | undefined;
}

/** Ten free ports that no other copy on this host has. A copy gets the same ones again if it can. */
export async function reservePorts(root: string): Promise<Ports> {
  const preferred = Number.parseInt(hashOf(root).slice(0, 8), 16);
  for (let tried = 0; tried < BLOCKS; tried++) {
    const first = RANGE.from + ((preferred + tried) % BLOCKS) * BLOCK;
    const lock = await listen(first + PORTS);
    if (lock === "forbidden") return { first: undefined, close: async () => {} };
    if (lock === "taken") continue;
    if (await areFree(first)) return { first, close: () => close(lock) };
    await close(lock);
  }
  throw new Error(`There are no ${PORTS} free ports in a row between ${RANGE.from} and ${RANGE.to} for this copy.`);
}

async function areFree(first: number): Promise<boolean> {
  const probes = await Promise.all(Array.from({ length: PORTS }, (_, n) => listen(first + n)));
  const free = probes.filter((probe) => typeof probe !== "string");
  await Promise.all(free.map(close));
  return free.length === PORTS;
}

function listen(port: number): Promise<Server | "taken" | "forbidden"> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy()).unref();
    server.on("error", ({ code }: NodeJS.ErrnoException) => resolve(code === "EADDRINUSE" ? "taken" : "forbidden"));
    server.listen({ port, host: "127.0.0.1", exclusive: true }, () => resolve(server));
  });
}

const close = (server: Server): Promise<void> => new Promise((resolve) => server.close(() => resolve()));
