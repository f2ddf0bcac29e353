import { onTestFinished } from "vitest";
import { startModel as listen, type Script, type ScriptedModel } from "./model/index.ts";

export { type McpScript, startMcpServer } from "./mcp-server.ts";
export * from "./model/index.ts";
export { startOrigin } from "./origin.ts";
export { describeWith, findProgram } from "./programs.ts";
export { describeWithRedis, freePort, type RedisServer, startRedis } from "./redis.ts";
export { cleanEnv, git, scratchDir, scratchRepo } from "./scratch.ts";
export { seeded } from "./seeded.ts";
export { serving } from "./serving.ts";
export { until } from "./until.ts";

/** A scripted model that is closed after the running test. An error thrown by its script fails that test. */
export async function startModel(script: Script): Promise<ScriptedModel> {
  const model = await listen(script);
  onTestFinished(async () => {
    await model.close();
    if (model.scriptErrors.length > 0) throw model.scriptErrors[0];
  });
  return model;
}
