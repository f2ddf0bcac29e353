import { onTestFinished } from "vitest";
import { Broker } from "../src/redis/broker.ts";

/** A broker that is closed after the running test, with what it has warned of. */
export async function connect(url: string, options = {}) {
  const warnings: string[] = [];
  const broker = await Broker.connect(url, { warn: (message) => warnings.push(message), ...options });
  onTestFinished(() => broker.close());
  return Object.assign(broker, { warnings });
}
