// Apart from `runtime.ts`, so that the library's types do not reach the engine's ports and all that they name.
import type { Runtime, RuntimeOptions } from "./api.ts";
import { createLocalRuntime } from "./runtime.ts";

/** Opens the journal and starts nothing. Close the runtime when you are done with it. */
export async function createRuntime(options: RuntimeOptions = {}): Promise<Runtime> {
  if (options.redis) return (await import("./redis.ts")).connectRuntime(options, options.redis);
  return createLocalRuntime(options);
}
