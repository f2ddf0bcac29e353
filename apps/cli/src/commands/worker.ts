import { once } from "node:events";
import { availableParallelism } from "node:os";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { redisOption } from "../options.ts";
import { wholeNumber } from "../parsers.ts";
import { interruptibly } from "../run/signals.ts";

export function define(command: Command, cli: Cli): void {
  command
    .addOption(redisOption())
    .option("--concurrency <n>", "calls and rows at once (default: twice the cores)", wholeNumber(1))
    .action(({ redis, concurrency = 2 * availableParallelism() }: { redis?: string; concurrency?: number }) =>
      interruptibly(async ({ signal }) => {
        const { serve } = await import("@troupe/workers");
        const worker = await serve({ env: cli.env, redis, concurrency, warn: (message) => cli.warn(message) });
        cli.stdout.line(`Worker ${worker.id} is ready on ${worker.address}, for ${concurrency} at once.`);
        if (!signal.aborted) await once(signal, "abort");
        cli.stdout.line("Draining: finishing what is running. Another signal stops at once.");
        await worker.drain();
        cli.stdout.line("Drained.");
      }),
    );
}
