import { open } from "node:fs/promises";
import { messageOf, UsageError } from "@troupe/protocol";
import { exportTask } from "@troupe/server";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { redisOption, workspaceOption } from "../options.ts";
import { nonEmpty, oneOf } from "../parsers.ts";
import { chooseTask } from "../tasks.ts";
import { plain } from "../view/text.ts";

const FORMATS = ["markdown", "html", "atif"] as const;

const formatOf = (file = "") => (/\.html?$/i.test(file) ? "html" : /\.json$/i.test(file) ? "atif" : "markdown");

interface Flags {
  format?: (typeof FORMATS)[number];
  out?: string;
  last?: boolean;
  workspace?: string;
  redis?: string;
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("[id]", "a root task or a subtask")
    .option("--format <format>", "markdown, html or atif (default: by the file, .html or .json)", oneOf(FORMATS))
    .option("-o, --out <file>", "where to write it (default: stdout)", nonEmpty)
    .option("--last", "the newest task, in place of an id")
    .addOption(workspaceOption("with --last: the newest task of this folder"))
    .addOption(redisOption("the Redis that holds the task"))
    .action(async (id: string | undefined, { out, format: named, redis, ...which }: Flags) => {
      if (redis) await cli.useRedis(redis);
      const runtime = await cli.runtime();
      const format = named ?? formatOf(out);
      const exported = await exportTask(runtime, await chooseTask(runtime, id, which), { format });
      const text = format === "markdown" ? plain(exported) : exported;
      if (out === undefined) return cli.stdout.write(text);
      await writePrivate(out, text).catch((error) => {
        throw new UsageError(`Cannot write ${out}: ${messageOf(error)}`);
      });
      cli.stderr.line(`Wrote ${out}. It holds what the task read and ran, so look through it before you share it.`);
    });
}

/** Only the user may read the file, also if it was there before. A device, such as `/dev/stdout`, keeps its mode. */
async function writePrivate(path: string, text: string): Promise<void> {
  const file = await open(path, "w", 0o600);
  try {
    if ((await file.stat()).isFile()) await file.chmod(0o600);
    await file.writeFile(text);
  } finally {
    await file.close();
  }
}
