import { finish, inOrder } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { fanOut, hastyClock, PROVIDERS, read, refusal, scene, shell } from "./scene.ts";

const OVERLOADED = refusal(529, "Overloaded");
const hasty = { ports: () => ({ clock: hastyClock }) };
const warningsOf = ({ events }) => events.filter(({ type }) => type === "warning").map(({ message }) => message);
const modelsOf = (requests) => requests.map(({ model }) => model);

describe("a fallback model", () => {
  it("takes over in order, each with its own retries and its own price", async () => {
    const settings = { models: { third: { price: { input: 0, output: 1e6 } } } };
    const answer = { ...finish("SAVED"), usage: { outputTokens: 3 } };
    const s = await scene(({ model }) => (model === "third" ? answer : OVERLOADED), { ...hasty, settings });
    const summary = await s.run({ maxRetries: 1, fallbackModels: ["second", "scripted", "third"] });
    expect(summary).toMatchObject({ result: "SAVED", model: "third", usage: { costUsd: 3 } });
    expect(modelsOf(s.model.requests)).toEqual(["scripted", "scripted", "second", "second", "third"]);
  });

  it("spares later tasks of the run the retries, and leaves the next run to the usual model", async () => {
    let isDown = true;
    const s = await scene(({ model, prompt, turn }) => {
      if (model === "scripted" && isDown) return OVERLOADED;
      return turn === 0 && !prompt.includes("CHILD") ? fanOut("CHILD") : finish("ok");
    });
    await s.run({ maxRetries: 0, fallbackModels: ["spare"] });
    expect(modelsOf(s.of("CHILD"))).toEqual(["spare"]);
    isDown = false;
    expect(await s.resume({ message: "More" })).toMatchObject({ status: "completed", model: "scripted" });
    expect(modelsOf(s.of("ROOT"))).toEqual(["scripted", "spare", "spare", "scripted"]);
  });

  it("may be a profile at another provider", async () => {
    const spare = await scene(() => finish("ELSEWHERE"));
    const profiles = { spare: { provider: "openai", model: "other", baseUrl: spare.model.url } };
    const s = await scene(() => OVERLOADED, { settings: { profiles, fallbackModels: ["spare"] } });
    expect(await s.run({ maxRetries: 0 })).toMatchObject({ result: "ELSEWHERE", provider: "openai" });
  });

  it.each([
    [refusal(401, "Bad key"), ["scripted"]],
    [OVERLOADED, ["scripted", "spare"]],
  ])("does not save a run from %j", async (reply, models) => {
    const s = await scene(() => reply);
    expect(await s.run({ maxRetries: 0, fallbackModels: ["spare"] })).toMatchObject({ status: "failed" });
    expect(modelsOf(s.model.requests)).toEqual(models);
  });

  it("is refused at the start if a limit on cost could not hold for it", async () => {
    const s = await scene(() => finish("ok"), {
      settings: { models: { scripted: { price: { input: 1, output: 1 } } } },
    });
    await expect(s.start({ maxCostUsd: 1, fallbackModels: ["spare"] })).rejects.toThrow("spare has none");
  });
});

describe("a temperature", () => {
  it.each(PROVIDERS)("reaches %s, also when it is 0 and after a resume", async (provider) => {
    const s = await scene(() => finish("ok"), { provider });
    await s.run({ temperature: 0 });
    await s.resume({ message: "More" });
    expect(s.model.requests.map(({ body }) => body.temperature)).toEqual([0, 0]);
    expect(warningsOf(s)).toEqual([]);
  });

  it.each([
    ["anthropic", "claude-sonnet-5-5"],
    ["openai", "gpt-6.2-sol"],
  ])("is left out, with a warning, where %s would refuse it for %s", async (provider, model) => {
    const s = await scene(() => finish("ok"), { provider, settings: { temperature: 0.2 } });
    await s.run({ model });
    expect(s.model.requests[0]?.body).not.toHaveProperty("temperature");
    expect(warningsOf(s)).toEqual([expect.stringContaining("takes no temperature")]);
  });
});

it("sends custom headers, and keeps their values from the journal, commands and the model", async () => {
  const [literal, variable] = ["literal-key-0123456789", "variable-key-0123456789"];
  const script = inOrder(read("leak.txt"), shell('echo "<$GATEWAY>" $TEAM'), finish("ok"));
  const { model } = await scene(script);
  const from = (name: string) => `\${env:${name}}`;
  const headers = { [model.url]: { "X-Key": literal, "X-Auth": `Bearer ${from("GATEWAY")}`, "X-Team": from("TEAM") } };
  const files = { "leak.txt": `${literal} ${variable}\n` };
  const s = await scene(script, { files, settings: { headers }, env: { GATEWAY: variable, TEAM: "payments" } });
  await s.run({ baseUrl: model.url });

  expect(model.requests[2]?.headers).toMatchObject({
    "x-key": literal,
    "x-auth": `Bearer ${variable}`,
    "x-team": "payments",
  });
  expect(model.requests[2]?.results[0]).toContain("<> payments");
  expect(JSON.stringify([await s.runtime.history("t"), model.requests[2]?.body])).not.toContain("key-0123456789");
});
