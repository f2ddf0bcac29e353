// What a read costs through a warm worker, beside the same read in this process: node bench/workers.mjs
import { join } from "node:path";
import { root } from "../scripts/lib/repo.mjs";
import { startRedis, startWorker } from "./lib/cluster.mjs";
import { bundle, folderWith, median, repositoryWith } from "./lib/rig.mjs";

const FILES = 2000;
const ROUNDS = 200;
const READS = {
  read_file: (n) => ({ path: `d${n % 50}/f${n}.txt` }),
  list_files: (n) => ({ path: `d${n % 50}` }),
};

const file = (n) => [`d${n % 50}/f${n}.txt`, `a line of file ${n}\n`.repeat(200)];
const workspace = repositoryWith(Object.fromEntries(Array.from({ length: FILES }, (_, n) => file(n))));
const env = { PATH: process.env.PATH, HOME: folderWith() };

const from = (name) => `export * from ${JSON.stringify(join(root, "packages", name, "src/index.ts"))};`;
const { Broker, createRemoteHost, createToolHost, openStore } = await import(
  await bundle("hosts", ["queue", "tools", "workspace"].map(from).join("\n"))
);

async function timeRead(host, name, n) {
  const call = {
    taskId: "t",
    call: { type: "call", id: `call-${n}`, name, args: READS[name](n) },
    folder: { root: workspace, originals: [] },
    mode: { slug: "code", name: "Code", source: "built-in", roleDefinition: "", groups: ["read"] },
    modes: ["code"],
    policy: { allow: [], allowCommands: [], denyCommands: [], ignore: "", protect: "", sandbox: false },
    seen: {},
    approved: false,
  };
  const start = performance.now();
  await host.plan(call);
  await host.run(call, new AbortController().signal).forEach(({ outcome }) => {
    if (outcome && outcome.status !== "ok") throw new Error(outcome.text);
  });
  return performance.now() - start;
}

async function measure(appendfsync) {
  const redis = await startRedis({ appendfsync });
  const worker = startWorker(redis, 4);
  await worker.ready;

  const home = folderWith();
  const store = openStore({ home, workspace, env });
  const local = createToolHost({ stateDir: home, env });
  const broker = await Broker.connect(redis.url, { warn: console.warn });
  const remote = await createRemoteHost(broker, {
    ...{ tree: "bench", project: "bench", local, ownTools: () => [], confinement: { sandbox: false, protect: "" } },
    home: { store, owner: "t", include: () => [], receive: (_, merge) => merge(store.apply) },
    redact: (value) => value,
    during: (_, work) => work(new AbortController().signal),
  });

  const rows = [];
  for (const tool of Object.keys(READS)) {
    const [here, there] = [[], []];
    for (let n = 0; n < ROUNDS; n++) {
      here.push(await timeRead(local, tool, n));
      there.push(await timeRead(remote, tool, n));
    }
    const [hereMs, workerMs] = [median(here), median(there)];
    const figures = Object.entries({ hereMs, workerMs, addedMs: workerMs - hereMs, ratio: workerMs / hereMs });
    rows.push({ appendfsync, tool, ...Object.fromEntries(figures.map(([name, value]) => [name, +value.toFixed(1)])) });
  }
  await remote.close();
  broker.close();
  await worker.kill();
  await redis.stop();
  return rows;
}

console.table([...(await measure("everysec")), ...(await measure("always"))]);
