import { dirname, join } from "node:path";
import { clip, type ToolSpec } from "@troupe/protocol";
import { envForGit, hashFile, pathWithin, ripgrep } from "@troupe/workspace";
import * as z from "zod";
import { repairSchema } from "../foreign-schema.ts";
import { ToolError } from "../outcome.ts";
import type { Surroundings } from "../surroundings.ts";
import { type Tool, tool } from "../tool.ts";
import { askProcess } from "./process.ts";

const LOAD_MS = 30_000;
const CALL_MS = 600_000;

interface Source {
  file: string;
  cache: string;
  /** The `codeBeside` the file when the run began. */
  code: string;
}

/** The tools that the files in `.roo/tools` export. A file that does not load costs a warning. */
export async function loadCustomTools(surroundings: Surroundings, taken: readonly string[]): Promise<Tool[]> {
  const { project, home, env, warn } = surroundings;
  const cache = join(home, "cache", "tools");
  const listed = await Promise.all(
    project.customToolFiles.map(async (file) => ({
      file,
      code: await codeBeside(file),
      ...(await askProcess({ file, cache }, { cwd: project.root, env, timeoutMs: LOAD_MS })),
    })),
  );
  const tools = new Map<string, Tool>();
  for (const { file, code, tools: specs = [], failure } of listed) {
    const complain = (problem: string) =>
      warn(`${pathWithin(project.root, file) ?? file}: ${clip(problem.replace(/\s+/g, " "), 400)}`);
    if (failure !== undefined) complain(`its tools are left out: ${failure}`);
    for (const spec of specs) {
      const problem = problemWith(spec.name, taken);
      if (problem) complain(`the tool "${spec.name}" is left out: ${problem}`);
      else tools.set(spec.name, customTool(spec, { file, cache, code }, surroundings));
    }
  }
  return [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function problemWith(name: string, taken: readonly string[]): string | undefined {
  if (!/^[\w-]{1,64}$/.test(name)) return "a name has 1 to 64 letters, digits, - or _";
  if (taken.includes(name) || name.startsWith("mcp--")) return "that name belongs to one of Troupe's tools";
}

/** Stands for all of the source in a tool's folder. Other files there may be the tool's own data, which may change. */
async function codeBeside(file: string): Promise<string> {
  const cwd = dirname(file);
  const paths: string[] = [];
  const args = ["--files", "--null", "--no-ignore", "--follow", "--glob=*.{js,cjs,mjs,jsx,ts,cts,mts,tsx}"];
  await ripgrep(args, { cwd, separator: "\0", timeoutMs: LOAD_MS, onRecord: (path) => paths.push(path) > 0 });
  return JSON.stringify(await Promise.all(paths.sort().map(async (path) => [path, await hashFile(join(cwd, path))])));
}

function customTool(spec: ToolSpec, { code, ...source }: Source, { env }: Surroundings): Tool {
  const { name, description } = spec;
  const { parameters: jsonSchema, restore } = repairSchema(spec.parameters);
  return tool({
    name,
    description,
    parameters: z.looseObject({}),
    jsonSchema,
    checks: { schema: jsonSchema, open: false },
    kind: "change",
    startsProcess: true,

    async run(args, { call, root, signal, commands }) {
      // Each call loads the file anew, and runs unasked, so it must still be the code that was trusted.
      if ((await codeBeside(source.file)) !== code) {
        throw new ToolError(
          `The code of ${name} changed during this run, so it can be used only in the next.`,
          "denied",
        );
      }
      const context = { mode: call.mode.slug, task: { taskId: call.taskId, cwd: root, workspacePath: root } };
      const order = { ...source, call: { name, args: restore(args), context } };
      const { outcome, failure } = await askProcess(order, {
        cwd: root,
        env: { ...envForGit(env, root), ...(await commands.variablesFor(call)) },
        signal,
        timeoutMs: CALL_MS,
      });
      if (!outcome) throw new ToolError(`${name} failed: ${failure}`);
      return { ...outcome, text: outcome.text || "(The result is empty.)" };
    },
  });
}
