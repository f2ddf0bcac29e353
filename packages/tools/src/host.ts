import { mkdirSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type ClearedCall, clip, type HostCall, MAX_RESULT_CHARS, type Outcome, type ToolHost } from "@troupe/protocol";
import { type Environment, hashOf, type Masker, runCommand } from "@troupe/workspace";
import { Observable } from "rxjs";
import { mendCall, parseArguments } from "./arguments.ts";
import { admit, planCall, runCall } from "./calls.ts";
import { Commands, type ServerKeeper } from "./commands/commands.ts";
import { lastWords } from "./commands/recover.ts";
import { commandSetting } from "./commands/setting.ts";
import { runWithInput } from "./commands/streams.ts";
import { CopyResources } from "./copy-resources.ts";
import { recoverWrites } from "./files/changes.ts";
import { territoryOf } from "./files/places.ts";
import { failure, ToolError } from "./outcome.ts";
import { Toolbox, type ToolboxOptions } from "./toolbox.ts";

export interface ToolHostOptions extends ToolboxOptions {
  /** The tree's own folder, for command output and scratch folders. */
  stateDir: string;
  /** What commands inherit. It must already lack provider keys. */
  env: Environment;
  /** Masks the output of commands before it is cut, shown or saved. */
  masker?: Masker;
  /** How long a command may run when the model names no timeout; ten minutes by default. */
  commandLimitSeconds?: number;
  servers?: ServerKeeper;
}

export interface LocalToolHost extends ToolHost {
  /** A folder for the task's temporary files, made if need be. It counts as inside the workspace. */
  scratchDir(taskId: string): string;
}

const UNKNOWN_OUTCOME =
  "Troupe was stopped during this call, so its outcome is unknown. It was not run again. Check what it did first.";
const INTERRUPTED: Outcome = { status: "interrupted", text: "Interrupted. It may have had part of its effect." };

/** Runs the calls of one tree in this process. */
export function createToolHost(options: ToolHostOptions): LocalToolHost {
  const { stateDir, env, masker, commandLimitSeconds: limitSeconds = 600 } = options;
  const toolbox = new Toolbox(options);
  const scratch = resolve(stateDir, "scratch");
  const resources = new CopyResources();
  const commands = new Commands({
    outputDir: resolve(stateDir, "output"),
    scratchDir,
    env,
    resources,
    masker,
    limitSeconds,
    servers: options.servers,
  });

  function scratchDir(taskId: string): string {
    mkdirSync(join(scratch, taskId), { recursive: true, mode: 0o700 });
    return join(scratch, taskId);
  }

  async function admitted(call: HostCall) {
    const tool = toolbox.find(call.call.name);
    if (tool) return admit(tool, call, await territoryOf(call.folder, scratch, env.HOME));
    const names = toolbox.specs(call.mode, undefined).map(({ name }) => name);
    throw new ToolError(`There is no tool named "${call.call.name}". Tools: ${names.join(", ")}.`, "invalid");
  }

  async function outcomeOf(call: ClearedCall, signal: AbortSignal, output: (text: string) => void): Promise<Outcome> {
    const outcome = await admitted(call)
      .then((ready) => runCall(ready, call, { signal, output, commands, resources }))
      .catch((error) => (signal.aborted && !(error instanceof ToolError) ? INTERRUPTED : failure(error)));
    return bounded(outcome, call, scratchDir);
  }

  return {
    scratchDir,
    specs: (mode, model) => toolbox.specs(mode, model),
    mend(call) {
      const tool = toolbox.find(call.name);
      return tool ? mendCall(tool, call) : call;
    },
    kindOf: (name) => toolbox.find(name)?.kind ?? "read",
    usesFolder: (name) => toolbox.find(name) !== undefined && toolbox.find(name)?.usesFolder !== false,
    editsFiles: (name) => toolbox.find(name)?.group === "edit",
    startsProcess: (name) => toolbox.find(name)?.startsProcess ?? false,
    pathsOf(call) {
      const tool = toolbox.find(call.name);
      if (tool?.startsProcess || tool?.group === "mcp") return undefined;
      try {
        const { reads = [], writes = [] } = tool?.needs?.(parseArguments(tool, call)) ?? {};
        return [...reads, ...writes];
      } catch {
        // The call's plan says what is wrong with it.
        return [];
      }
    },

    plan: (call) =>
      admitted(call)
        .then(planCall)
        .catch(async (error) => ({ step: "refuse", outcome: await bounded(failure(error), call, scratchDir) })),

    run: (call, signal) =>
      new Observable((subscriber) => {
        const stop = new AbortController();
        const abort = () => stop.abort();
        signal.addEventListener("abort", abort);
        if (signal.aborted) abort();
        let settled = false;
        void outcomeOf(call, stop.signal, (text) => subscriber.next({ type: "output", text })).then((outcome) => {
          settled = true;
          subscriber.next({ type: "outcome", outcome });
          subscriber.complete();
        });
        return () => {
          signal.removeEventListener("abort", abort);
          if (!settled) abort();
        };
      }),

    async recover(call) {
      const tool = toolbox.find(call.call.name);
      if (tool && (tool.kind === "read" || tool.repeatable || "plan" in tool)) return undefined;
      if (call.writes) return recoverWrites(call.writes, call).catch(failure);
      return { status: "interrupted", text: UNKNOWN_OUTCOME + (await lastWords(call, commands)) };
    },

    async runCommand({ command, variables, stdin, timeoutSeconds, taskId, folder, policy }, signal) {
      const { proxy, ...setting } = await commandSetting(folder, policy, scratchDir(taskId), {
        ...env,
        ...(await commands.variablesFor({ taskId, folder })),
      });
      const timeoutMs = timeoutSeconds && timeoutSeconds * 1000;
      const how = { ...setting, env: { ...setting.env, ...variables }, cwd: folder.root, masker, signal, timeoutMs };
      const result =
        stdin === undefined ? runCommand(command, how) : runWithInput(command, stdin, scratchDir(taskId), how);
      return result.finally(() => proxy?.close());
    },

    background: async (taskId) =>
      [...commands.serversOf(taskId), ...commands.runningFor(taskId)].map(({ artifactId, command }) => ({
        artifactId,
        command,
      })),

    async release(taskId) {
      await Promise.all(commands.runningFor(taskId).map((job) => job.stop()));
      await resources.release(taskId);
    },
  };
}

/** Text that every provider accepts: well formed, and no longer than the limit. What is cut is kept in a file. */
async function bounded(outcome: Outcome, call: HostCall, scratchDir: (taskId: string) => string): Promise<Outcome> {
  const text = outcome.text.replace(/\p{Surrogate}/gu, "\uFFFD");
  if (text.length <= MAX_RESULT_CHARS) return { ...outcome, text };
  const save = async () => {
    const path = join(scratchDir(call.taskId), `result-${hashOf(text).slice(0, 12)}.txt`);
    await writeFile(path, text);
    return `All of it is in ${path}`;
  };
  const note = `\n[Cut, from ${text.length} characters. ${await save().catch(() => "Ask for less.")}]`;
  return { ...outcome, text: clip(text, MAX_RESULT_CHARS - note.length, note) };
}
