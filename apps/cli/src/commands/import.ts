import { messageOf } from "@troupe/protocol";
import { findRooSources, importRooSetup, type RooTree, readRooHistory } from "@troupe/roo-import";
import { spelledOut } from "@troupe/view";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { formatOption, type ProjectFlags, printJson, workspaceOption } from "../options.ts";
import { clip, count, oneLine } from "../view/text.ts";

type Flags = ProjectFlags & { dryRun?: boolean };

const TITLE_WIDTH = 60;

export function define(command: Command, cli: Cli): void {
  command
    .argument("[paths...]", "settings exports, and storage folders (default: those of your editors)")
    .option("--dry-run", "say what would be imported, and import nothing")
    .addOption(workspaceOption("the folder for tasks that recorded none (default: the current one)"))
    .addOption(formatOption())
    .action(async (paths: string[], flags: Flags) => {
      const report = await importAll(cli, paths, flags);
      if (flags.outputFormat === "text") print(cli, report);
      else printJson(cli.stdout, flags.outputFormat, report);
    });
}

async function importAll(cli: Cli, paths: string[], flags: Flags) {
  const { dryRun = false } = flags;
  const sources = await findRooSources(paths, cli.env);
  // Before the runtime opens, so that it knows the imported keys and keeps them out of the journal.
  const setup = await importRooSetup(sources, { env: cli.env, dryRun });
  const { notes, ...history } = await importTasks(cli, await readRooHistory(sources.storages), flags);
  return { dryRun, ...sources, ...setup, ...history, skipped: [...setup.skipped, ...notes] };
}

async function importTasks(cli: Cli, trees: RooTree[], { dryRun, workspace = process.cwd() }: Flags) {
  const runtime = await cli.runtime();
  const known = new Set((await runtime.list()).map(({ id }) => id));
  const fresh = trees.filter(({ id }) => !known.has(id));
  const tasks: { id: string; rooId: string; title: string }[] = [];
  const notes: string[] = [];
  for (const { id, rooId, read } of fresh) {
    const note = (text: string) => void notes.push(`task ${rooId}: ${text}`);
    const tree = await read(workspace).catch((error) => note(messageOf(error)));
    if (!tree) continue;
    for (const text of tree.notes) note(text);
    const { title } = dryRun ? tree : await runtime.importTree(id, tree.events);
    tasks.push({ id, rooId, title: clip(oneLine(title), TITLE_WIDTH) });
  }
  return { tasks, alreadyImported: trees.length - fresh.length, notes };
}

function print({ stdout }: Cli, report: Awaited<ReturnType<typeof importAll>>): void {
  const { dryRun, exports, storages, added, tasks, files, skipped, alreadyImported } = report;
  const section = (heading: string, items: readonly string[]) =>
    items.length > 0 ? [stdout.paint("bold", `${heading}:`), ...items.map((item) => `  ${spelledOut(item)}`)] : [];
  const imported = [...added, ...tasks.map(({ id, title }) => `task ${id}  ${title}`)];
  stdout.lines([
    ...section("Read", [...exports, ...storages]),
    ...section(dryRun ? "Would import" : "Imported", imported),
    ...section(dryRun ? "Would change" : "Changed", files),
    ...section("Not carried over", skipped),
    ...(imported.length === 0 ? ["There is nothing new to import."] : []),
    ...(alreadyImported > 0 ? [`Imported earlier: ${count(alreadyImported, "task")}.`] : []),
    ...(exports.length === 0 ? ["For profiles and keys, export Roo Code's settings and name that file."] : []),
  ]);
}
