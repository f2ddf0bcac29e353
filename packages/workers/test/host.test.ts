import { blockedIn } from "@troupe/engine";
import { cleanEnv, describeWithRedis, scratchDir, startRedis } from "@troupe/testkit";
import { Masker, openStore } from "@troupe/workspace";
import { onTestFinished } from "vitest";
import { toolHostContract } from "../../tools/test/contract.ts";
import { localHost } from "../../tools/test/rig.ts";
import { createRemoteHost } from "../src/calls/caller/host.ts";
import { toolCalls } from "../src/calls/worker/service.ts";
import { startWorker } from "../src/worker/worker.ts";
import { connect } from "./connect.ts";

const masker = new Masker([]);

describeWithRedis("the remote tool host", () => {
  toolHostContract(async () => {
    const { url } = await startRedis();
    const [theirs, ours] = [scratchDir(), scratchDir()];
    const kinds = [toolCalls({ home: theirs, env: cleanEnv(theirs), masker })];
    const worker = await startWorker(await connect(url), { concurrency: 2, kinds });
    onTestFinished(() => worker.abort());

    const store = openStore({ home: ours, workspace: ours, env: cleanEnv(ours) });
    const host = await createRemoteHost(await connect(url), {
      tree: "tree",
      project: "project",
      home: {
        store,
        owner: "t",
        include: () => [],
        keepClashing: async () => {},
        repositoryOf: () => undefined,
        receiveRepository: async () => {},
        hidden: { workspace: ours, ignore: "" },
        receive: ({ root }, merge) => merge((step) => store.apply(root, step).then(blockedIn)),
      },
      workspace: "/workspace",
      confinement: { sandbox: false, protect: "" },
      local: localHost(),
      ownTools: () => [],
      masker,
      during: (_, work) => work(new AbortController().signal),
    });
    onTestFinished(() => host.close());
    return host;
  });
});
