import { byMark, call, finish, perTurn, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { fanOut, read, scene, together } from "../../runtime/test/scene.ts";
import { exportTask } from "../src/index.ts";

const usage = { inputTokens: 10, cacheReadTokens: 20, cacheWriteTokens: 30, outputTokens: 5 };
const settings = { models: { scripted: { price: { input: 1e6, output: 1e6, cacheRead: 1e6, cacheWrite: 1e6 } } } };

/** The trajectory, once it has kept the format's rules on numbers and references. */
async function exported({ runtime }, id = "t") {
  const check = ({ steps, subagent_trajectories: inner = [] }) => {
    expect(steps.map(({ step_id }) => step_id)).toEqual(steps.map((_, index) => index + 1));
    for (const { tool_calls = [], observation } of steps) {
      for (const { source_call_id, subagent_trajectory_ref = [] } of observation?.results ?? []) {
        expect([undefined, ...tool_calls.map(({ tool_call_id }) => tool_call_id)]).toContain(source_call_id);
        expect(inner).toEqual(
          expect.arrayContaining(subagent_trajectory_ref.map((ref) => expect.objectContaining(ref))),
        );
      }
    }
    inner.forEach(check);
  };
  const trajectory = JSON.parse(await exportTask(runtime, id, { format: "atif" }));
  check(trajectory);
  return trajectory;
}

it("holds what the model was told and wrote, with its subtasks and what all of them cost", async () => {
  const slip = { calls: [call("functions.read_file", { file_path: "b.txt" })] };
  const first = { reasoning: "Look.", text: "Reading.", usage, ...together(read("a.txt"), slip) };
  const done = (result) => ({ ...finish(result), usage });
  const ROOT = perTurn(first, { ...fanOut("ONE", "TWO"), usage }, done("All."));
  const s = await scene(byMark({ ONE: done("First."), TWO: done("Second."), ROOT }), { settings });
  await s.run({ images: [{ type: "image", mediaType: "image/png", base64: "aGk=" }] });
  const trajectory = await exported(s);

  expect(trajectory).toMatchObject({
    agent: { name: "troupe", model_name: "scripted" },
    final_metrics: { total_prompt_tokens: 300, total_completion_tokens: 25, total_cost_usd: 325, total_steps: 5 },
    subagent_trajectories: [{ trajectory_id: "t.1", extra: { result: "First." } }, { trajectory_id: "t.2" }],
  });
  expect(trajectory.agent.tool_definitions[0]).toMatchObject({ type: "function", function: { name: "read_file" } });
  const [system, user, reading, delegating] = trajectory.steps;
  expect(system).toMatchObject({ source: "system", message: s.model.requests[0].system });
  expect(user).toMatchObject({ source: "user", message: expect.stringMatching(/ROOT.*image\/png.*left out/s) });
  expect(reading).toMatchObject({
    ...{ source: "agent", message: "Reading.", reasoning_content: "Look." },
    tool_calls: [{ arguments: { path: "a.txt" } }, { arguments: { file_path: "b.txt" } }],
    metrics: { prompt_tokens: 60, cached_tokens: 20, completion_tokens: 5, cost_usd: 65 },
  });
  const marks = reading.observation.results.map(({ content }) => /AAA|BBB|environment_details/.exec(content)[0]);
  expect(marks).toEqual(["AAA", "BBB", "environment_details"]);
  expect(delegating.observation.results[1]).toMatchObject({
    content: expect.stringContaining("Second."),
    subagent_trajectory_ref: [{ trajectory_id: "t.2" }],
  });
  expect((await exported(s, "t.2")).steps.map(({ source }) => source)).toEqual(["system", "user", "agent"]);
});

it("marks the steps that a fork copied, and names no cost that it does not know", async () => {
  const s = await scene(perTurn(use("write_to_file", { path: "a.txt", content: "A" })));
  await s.run();
  await (await s.runtime.fork("t", { id: "f", at: 1, message: "Again." })).result;
  const { steps, final_metrics } = await exported(s, "f");
  expect([steps[1].is_copied_context, steps.at(-1).is_copied_context]).toEqual([true, undefined]);
  expect(final_metrics).not.toHaveProperty("total_cost_usd");
});

it("gives a workflow's steps as calls that no model made", async () => {
  const s = await scene(() => finish("Found."));
  const run = async ({ agent, sh }) => [await agent("FIND"), await sh("echo hi")];
  const model = { provider: "anthropic", baseUrl: s.model.url, model: "scripted" };
  await (await s.runtime.workflows.start({ id: "t", workspace: s.workspace, ...model, yes: true, run })).result;
  expect((await exported(s)).steps).toMatchObject([
    { source: "user" },
    {
      llm_call_count: 0,
      tool_calls: [{ function_name: "agent", arguments: { prompt: "FIND" } }],
      observation: { results: [{ content: '"Found."', subagent_trajectory_ref: [{ trajectory_id: "t.1" }] }] },
    },
    { tool_calls: [{ function_name: "sh" }], observation: { results: [{ content: expect.stringContaining("hi") }] } },
  ]);
});
