import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { locations } from "@troupe/project";
import { call, cleanEnv, scratchDir, scratchRepo, startModel, until, use } from "@troupe/testkit";
import { onTestFinished } from "vitest";
import { createLocalRuntime } from "../src/runtime.ts";

export const KEY = "sk-test-not-a-real-key";
export const GIT = "git -c user.name=t -c user.email=t@example.com";
export const PROVIDERS = ["anthropic", "openai", "openai-compatible"];

export const read = (path) => use("read_file", { path });
export const write = (path, content) => use("write_to_file", { path, content });
export const shell = (command) => use("execute_command", { command });
export const subtask = (message, more = {}) => call("new_task", { mode: "code", message, ...more });
export const fanOut = (...messages) => ({ calls: messages.map((message) => subtask(message)) });
export const together = (...replies) => ({ calls: replies.flatMap((reply) => reply.calls) });
export const refusal = (status, message, more = {}) => ({ error: { status, message, ...more } });

/** A reply that the model holds back until the condition is true. */
export const when = (condition, reply) => () => until(condition).then(() => reply);

/** Time passes a hundred times as fast, so that back-offs cost a test nothing. */
export const hastyClock = {
  now: () => Date.now() * 100,
  setTimeout: (callback, ms) => setTimeout(callback, ms / 100),
  clearTimeout,
};

/** A runtime, a scratch repository and a scripted model. The root task is `t`, and its prompt is `ROOT`. */
export async function scene(script, { files = {}, settings, provider = "anthropic", git = true, ...more } = {}) {
  const model = await startModel(script);
  const workspace = (git ? scratchRepo : scratchDir)({ "a.txt": "AAA\n", "b.txt": "BBB\n", ...files });
  const user = scratchDir();
  const env = { ...cleanEnv(user), TROUPE_HOME: join(user, "state"), ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY };
  Object.assign(env, more.env);
  const put = (path, content) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  };
  if (settings) put(join(locations(env).configDir, "config.json"), JSON.stringify(settings));

  async function open(ports = {}) {
    const opened = await createLocalRuntime({ env, ...more.options }, ports);
    onTestFinished(() => opened.close());
    return opened;
  }
  const runtime = await open(more.ports?.(env.TROUPE_HOME));
  const events = [];
  runtime.events$.subscribe((event) => events.push(event));

  const baseUrl = provider === "anthropic" ? model.url : `${model.url}/v1`;
  const defaults = { id: "t", prompt: "ROOT", workspace, provider, baseUrl, model: "scripted", yes: true };
  const start = (options = {}) => runtime.start({ ...defaults, streamTimeoutSeconds: 86_400, ...options });
  const of = (mark) => model.requests.filter(({ prompt }) => prompt.includes(`<user_message>\n${mark}`));
  return {
    ...{ model, workspace, env, runtime, events, open, start, of },
    run: async (options) => (await start(options)).result,
    resume: async (options = {}, id = "t") => (await runtime.resume(id, { yes: true, ...options })).result,
    /** The results that a task's model was given for the calls of a turn, counted from 0. */
    results: (turn, mark = "ROOT") => of(mark).findLast((request) => request.turn === turn + 1)?.results,
    sawEvent: (type, taskId) => events.some((event) => event.type === type && (!taskId || event.taskId === taskId)),
    has: (path) => existsSync(join(workspace, path)),
    read: (path) => readFileSync(join(workspace, path), "utf8"),
    write: (path, content) => put(join(workspace, path), content),
  };
}
