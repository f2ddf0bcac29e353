import { Queue } from "bullmq";
import type { Broker } from "./broker.ts";

/** Its errors are those of the broker's connection, which reports them itself. */
export const openQueue = (broker: Broker, name: string): Queue =>
  new Queue(name, { ...broker.bull, skipMetasUpdate: true }).on("error", () => {});

export async function removeQueue(broker: Broker, name: string): Promise<void> {
  const queue = openQueue(broker, name);
  await queue.obliterate({ force: true }).finally(() => queue.close());
}
