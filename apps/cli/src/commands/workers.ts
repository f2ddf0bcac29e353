import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { type FormatFlags, formatOption, printJson, redisOption } from "../options.ts";
import { age, duration } from "../view/figures.ts";
import { oneLine, withHeader } from "../view/text.ts";

export function define(command: Command, cli: Cli): void {
  command
    .addOption(redisOption())
    .addOption(formatOption())
    .action(async ({ redis, outputFormat }: FormatFlags & { redis?: string }) => {
      const { stdout, stderr } = cli;
      const { fetchWorkers } = await import("@troupe/workers");
      const { workers, dead } = await fetchWorkers({ env: cli.env, redis, warn: (message) => cli.warn(message) });
      const since = (time: number) => Math.max(0, Date.now() - time);
      for (const { id, seenAt, jobs } of dead) {
        const had = jobs.length > 0 ? ` It had: ${jobs.map(({ label }) => label).join("; ")}` : "";
        cli.warn(oneLine(`The worker ${id} has died. It was last seen ${age(since(seenAt))}.${had}`));
      }
      if (outputFormat !== "text") return printJson(stdout, outputFormat, workers);
      if (workers.length === 0) return stderr.line('No worker is alive. Start one with "troupe worker".');

      const rows = workers.flatMap(({ id, pid, startedAt, concurrency, draining, jobs }) => {
        const [first = "idle", ...more] = jobs.map((job) => `${duration(since(job.startedAt))}  ${oneLine(job.label)}`);
        const load = `${jobs.length}/${concurrency}${draining ? " draining" : ""}`;
        return [
          [oneLine(id), String(pid), age(since(startedAt)), load, first],
          ...more.map((job) => ["", "", "", "", job]),
        ];
      });
      stdout.lines(withHeader(["WORKER", "PID", "STARTED", "JOBS", "DOING"], rows, stdout));
    });
}
