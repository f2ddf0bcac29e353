// Meets a live model: that of the first provider with a key, or else a small one on llama.cpp. It runs no command.
import { loadEnv, resolveModel } from "@troupe/project";
import { type ModelChoice, type TroupeEvent, totalTokens } from "@troupe/protocol";
import { createProviders, listProviders } from "@troupe/providers";
import { createRuntime, type Run, type StartOptions } from "@troupe/runtime";
import { scratchDir, scratchRepo } from "@troupe/testkit";
import { lastValueFrom, toArray } from "rxjs";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import * as z from "zod";
import { startLlama } from "../../bench/live/servers.mjs";

const BUDGET = { maxRequests: 3, maxTotalTokens: 20_000, maxRetries: 2 };
/** Of a hosted model. A request that is long enough to pass any window is refused, and so costs nothing. */
const LARGEST_WINDOW = 2_100_000;

/** A mode with two tools keeps each request small, and leaves a small model little to get wrong. */
const READER = {
  customModes: [
    { slug: "reader", name: "Reader", roleDefinition: "You answer questions about files.", groups: ["read"] },
  ],
};
const OTHER_TOOLS = [
  ...["list_files", "search_files", "codebase_search", "ask_followup_question", "update_todo_list", "skill"],
  ...["new_task", "review_task", "run_workflow", "switch_mode", "run_slash_command", "web_fetch"],
];

const env = await loadEnv(process.env);
const providers = createProviders({ env });
const isLocal =
  !env.TROUPE_PROVIDER &&
  !listProviders(env).some(({ keySet, baseUrl, defaultModel }) => keySet && baseUrl && defaultModel);
let model: ModelChoice;

beforeAll(async () => {
  const llama = isLocal ? await startLlama() : undefined;
  model = llama?.choice ?? providers.choose(resolveModel({ env, settings: {} }));
  console.log(`Live model: ${model.model} from ${model.provider}`);
  return llama?.close;
});

async function start(options: StartOptions, files: Record<string, string> = {}) {
  const settings = { disabledTools: OTHER_TOOLS, models: { [model.model]: { maxOutputTokens: isLocal ? 160 : 4000 } } };
  const home = scratchDir({ "config.json": JSON.stringify(settings), "custom_modes.yaml": JSON.stringify(READER) });
  const runtime = await createRuntime({
    env: { ...env, TROUPE_REDIS_URL: undefined, TROUPE_PROFILE: undefined },
    home,
  });
  onTestFinished(() => runtime.close());
  const workspace = scratchRepo(files);
  const run: Run = await runtime.start({
    ...model,
    ...BUDGET,
    workspace,
    mode: "reader",
    streamTimeoutSeconds: 900,
    ...options,
  });
  const events: TroupeEvent[] = [];
  run.events$.subscribe((event) => events.push(event));
  const seen = <Type extends TroupeEvent["type"]>(type: Type) =>
    events.filter((event): event is Extract<TroupeEvent, { type: Type }> => event.type === type);
  return { runtime, run, seen };
}

const ask = (text: string) =>
  providers.stream({
    ...{ model, system: "", tools: [], cacheKey: "live" },
    messages: [{ role: "user", results: [], parts: [{ type: "text", text }] }],
  });

it("finds the model among those that its server lists", async () => {
  const { source, problem, models } = await providers.listModels(model);
  expect(problem).toBeUndefined();
  if (source === "server") expect(models.map(({ id }) => id)).toContainEqual(expect.stringContaining(model.model));
});

it("streams a reply in pieces, and counts its tokens", async () => {
  const chunks = await lastValueFrom(ask("Count from 1 to 5, with commas. Say nothing else.").pipe(toArray()));
  const pieces = chunks.flatMap((chunk) => (chunk.type === "text" ? [chunk.text] : []));
  expect(pieces.length).toBeGreaterThan(1);
  expect(pieces.join("")).toMatch(/2, ?3, ?4/);
  expect(chunks).toContainEqual({ type: "finish", reason: "stop" });
  const { tokens } = chunks.findLast((chunk) => chunk.type === "usage") ?? {};
  expect(Math.min(tokens?.inputTokens ?? 0, tokens?.outputTokens ?? 0)).toBeGreaterThan(0);
});

it("makes a call, and the model is given its result", async () => {
  const prompt = "Read the file code.txt with read_file, and tell me the password in it.";
  const { run, seen } = await start({ prompt, maxRequests: 2 }, { "code.txt": "The password is marmalade.\n" });
  await run.result;
  expect(seen("call.settled")[0]?.outcome).toMatchObject({ status: "ok", text: expect.stringContaining("marmalade") });
  const [asking, answering] = seen("reply.received").map(({ blocks, tokens }) => ({
    blocks,
    read: totalTokens(tokens) - tokens.outputTokens,
  }));
  console.log(`After the result, the model replied: ${JSON.stringify(answering?.blocks)}`);
  expect(answering?.read).toBeGreaterThan(asking?.read ?? Infinity);
  // The small model is given the result too, but may not make use of it.
  if (!isLocal) expect(JSON.stringify(answering?.blocks)).toContain("marmalade");
});

it("gives a typed result", async () => {
  const schema = z.object({ capital: z.string() });
  const { run } = await start({ prompt: "Call attempt_completion with the capital of France.", schema });
  expect(await run.result).toMatchObject({ status: "completed", output: { capital: "Paris" } });
});

it("knows an overflow from the server's own words", async () => {
  const tokens = isLocal ? 2 * providers.infoOf(model).contextWindow : LARGEST_WINDOW;
  const last = await lastValueFrom(ask("7 ".repeat(tokens)));
  expect(last).toMatchObject({ type: "failure", failure: { kind: "context_overflow" } });
});

it("cancels a reply while it streams, and resumes from before it", async () => {
  const stop = new AbortController();
  const prompt = "Write a poem of twelve lines about the sea.";
  const { runtime, run, seen } = await start({ prompt, signal: stop.signal });
  run.events$.subscribe(({ type }) => type.endsWith(".delta") && stop.abort());
  expect((await run.result).status).toBe("interrupted");
  expect(seen("reply.received")).toEqual([]);

  await (await runtime.resume(run.id, { message: "No poem. Only say OK.", maxRequests: 2, streamTimeoutSeconds: 900 }))
    .result;
  const types = (await runtime.history(run.id)).map(({ type }) => type);
  expect(types).toContain("reply.received");
  expect(types).not.toContain("request.failed");
});
