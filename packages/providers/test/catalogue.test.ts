import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { NO_TOKENS } from "@troupe/protocol";
import { cleanEnv, scratchDir } from "@troupe/testkit";
import { afterEach, describe, expect, it, vi } from "vitest";
import { createProviders } from "../src/index.ts";
import { refreshTables } from "../src/models/refresh.ts";
import { SHIPPED } from "../src/models/shipped.ts";
import { priceHistoryIn, SOURCE_NAMES, tableOf } from "../src/models/sources.ts";
import { Table } from "../src/models/table.ts";
import { PRESETS } from "../src/presets.ts";
import { scene, serve } from "./harness.ts";

afterEach(() => vi.useRealTimers());

const MILLION = { ...NO_TOKENS, inputTokens: 1e6 };
const rates = (input: number) => ({ input, output: 5 * input });

/** Providers whose tables were refreshed to these, so that no test depends on what a real model costs this month. */
function withTables(tables: Record<string, Table["models"]>, date = "2999-01-01") {
  const files = Object.entries(tables).map(([name, models]) => [
    `models/${name}.json`,
    JSON.stringify({ date, models }),
  ]);
  return createProviders({ env: {}, home: scratchDir(Object.fromEntries(files)) });
}
const row = (more: Partial<Table["models"][string]>) => ({ window: 200_000, maxOutput: 8000, ...more });

describe("the shipped tables", () => {
  it.each(Object.entries(SHIPPED))("of %s are sound", (_, table) => {
    expect(Table.parse(table())).toEqual(table());
  });

  it.each(Object.entries(PRESETS).filter(([, { defaultModel }]) => defaultModel))(
    "know the default model of %s",
    (provider, { defaultModel: model = "" }) => {
      const { contextWindow, price } = createProviders({ env: {} }).knownOf({ provider, model });
      expect(contextWindow).toBeGreaterThan(100_000);
      expect(price === undefined).toBe(provider === "vertex");
    },
  );

  it.each([
    ["anthropic", "claude-unheard-of"],
    ["anthropic", "constructor"],
    ["constructor", "gpt-4.1"],
    ["ollama", "gpt-4.1"],
    ["openrouter", "openrouter/auto"],
  ])("know no price at %s for %s", (provider, model) => {
    expect(createProviders({ env: {} }).costOf({ provider, model }, NO_TOKENS)).toBeNull();
  });
});

describe("the catalogue", () => {
  const tokens = { inputTokens: 1000, outputTokens: 100, cacheReadTokens: 10_000, cacheWriteTokens: 2000 };
  const anthropic = {
    "claude-haiku-4-5": row({ prices: [{ input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 }] }),
    "claude-opus-5": row({ window: 900_000, prices: [rates(4)], thinking: "adaptive" }),
  };

  it("prices each kind of token, also for a dated snapshot", () => {
    const dollars = (1000 * 1 + 100 * 5 + 10_000 * 0.1 + 2000 * 1.25) / 1e6;
    const choice = { provider: "anthropic", model: "claude-haiku-4-5-20251001" };
    expect(withTables({ anthropic }).costOf(choice, tokens)).toBeCloseTo(dollars, 9);
  });

  it("prices a long prompt at its higher rate, counting cached tokens", () => {
    const tiers = [200_000, 500_000].map((above, index) => ({ above, ...rates(2 + index) }));
    const { costOf } = withTables({ xai: { grok: row({ prices: [{ ...rates(1), tiers }] }) } });
    const cost = (cacheReadTokens: number) =>
      costOf({ provider: "xai", model: "grok" }, { ...NO_TOKENS, cacheReadTokens });
    expect([200_000, 400_000, 1_000_000].map(cost)).toEqual([0.2, 0.8, 3]);
  });

  it("changes a price on its day, also in a process that is running", () => {
    const { costOf } = withTables({
      gemini: { flash: row({ prices: [rates(0.75), { from: "2027-01-01", ...rates(1.5) }] }) },
    });
    const costAt = (time: string) => {
      vi.setSystemTime(time);
      return costOf({ provider: "gemini", model: "flash" }, MILLION);
    };
    expect(["2026-12-31T23:59:59Z", "2027-01-01T00:00:00Z"].map(costAt)).toEqual([0.75, 1.5]);
  });

  it("knows the window of a model that a cloud resells, but not the cloud's price", () => {
    const { infoOf } = withTables({ anthropic });
    expect(infoOf({ provider: "vertex", model: "claude-haiku-4-5@20251001" })).toMatchObject({
      contextWindow: 200_000,
      price: undefined,
    });
    expect(infoOf({ provider: "ollama", model: "mine" }).contextWindow).toBe(128_000);
    expect(infoOf({ provider: "ollama", model: "mine", contextWindow: 8000 }).contextWindow).toBe(8000);
  });

  it("gives a Claude that is newer than its table the limits of its forerunner, and no price", () => {
    const info = withTables({ anthropic }).infoOf({ provider: "anthropic", model: "claude-opus-9" });
    expect(info).toEqual({ contextWindow: 900_000, maxOutputTokens: 8000, price: undefined });
  });

  it("prefers the shipped table to a refreshed one that is older, or damaged", () => {
    const shipped = Object.keys(SHIPPED.anthropic?.().models ?? {});
    const damaged = createProviders({ env: {}, home: scratchDir({ "models/anthropic.json": '{"date":' }) });
    expect(withTables({ anthropic }, "2020-01-01").knownModels("anthropic")).toEqual(shipped);
    expect(damaged.knownModels("anthropic")).toEqual(shipped);
  });

  it("is extended by the settings", async () => {
    const models = {
      mine: { price: { input: 1, output: 10 }, maxOutputTokens: 5 },
      "ollama/mine": { maxOutputTokens: 99 },
    };
    const { providers, choice, ask, sent } = await scene("ollama", [], { model: "mine", models });
    await ask();
    expect(sent()?.body.max_tokens).toBe(99);
    expect(providers.costOf(choice, tokens)).toBe(0.014);
  });
});

const listed = (id: string, input: number, more: object = {}) => ({
  ...{ id, type: "chat", reasoning: true, input: ["text", "image"], contextWindow: 9000, maxTokens: 900 },
  cost: { ...rates(input), cacheRead: 0, cacheWrite: 0 },
  ...more,
});
const fileOf = (...models: { id: string }[]) => ({ api: Object.fromEntries(models.map((one) => [one.id, one])) });
const period = (input: unknown, start_date?: string) => ({
  ...(start_date && { constraint: { start_date } }),
  prices: { input_mtok: input, output_mtok: 9 },
});

describe("the sources", () => {
  it("give the listed price, unless a change is still to come", () => {
    const tiered = { base: 6, tiers: [{ start: 200_000, price: 12 }] };
    const models = [
      { id: "changed", prices: [period(1), period(2, "2026-01-01")] },
      { id: "Changing", prices: [period(1), period(3, "2026-01-01"), period(tiered, "2027-01-01")] },
      { id: "odd", prices: "not known" },
    ];
    const file = fileOf(listed("changed", 4), listed("changing", 6), listed("odd", 7));
    const table = tableOf("gemini", file, "2026-12-21", priceHistoryIn([{ id: "google", models }]));
    expect(Object.values(table.models).map(({ prices }) => prices)).toEqual([
      [rates(4)],
      [
        { input: 3, output: 9 },
        { from: "2027-01-01", input: 6, output: 9, tiers: [{ above: 200_000, input: 12, output: 9 }] },
      ],
      [rates(7)],
    ]);
  });

  it("give what a model can do, and a price of 0 only to a free one", () => {
    const always = { compat: { forceAdaptiveThinking: true }, thinkingLevelMap: { off: null, max: "max" } };
    const file = fileOf(
      listed("a-10", 0, always),
      listed("a-9:free", 0, { input: ["text"] }),
      listed("b", 1, { type: "image" }),
    );
    expect(Object.entries(tableOf("anthropic", file, "2026-12-21", () => undefined).models)).toEqual([
      ["a-9:free", { window: 9000, maxOutput: 900, thinking: "budget", textOnly: true, prices: [rates(0)] }],
      ["a-10", { window: 9000, maxOutput: 900, thinking: "always", lacks: ["none"] }],
    ]);
  });
});

describe("a refresh", () => {
  /** A registry that serves this file for every provider, and no changes of price. */
  async function registryWith(file: unknown) {
    const data = Object.values(SOURCE_NAMES).map(({ models }) => [models, file]);
    const folder = scratchDir({
      "package/package.json": '{"name": "@earendil-works/pi-ai", "version": "9.0.0"}',
      ...Object.fromEntries(
        [...data, [".manifest", { generatedAt: "2999-01-01T10:00:00.000Z" }]].map(([name, content]) => [
          `package/dist/providers/data/${name}.json`,
          JSON.stringify(content),
        ]),
      ),
    });
    execFileSync("tar", ["-czf", "package.tgz", "package"], { cwd: folder });
    const { url } = await serve((request, response) => {
      if (request.url === "/prices") return void response.writeHead(503).end();
      if (request.url === "/package.tgz") return void response.end(readFileSync(join(folder, "package.tgz")));
      const version = { name: "@earendil-works/pi-ai", version: "9.0.0", dist: { tarball: `${url}/package.tgz` } };
      response.end(
        JSON.stringify({ name: version.name, "dist-tags": { latest: "9.0.0" }, versions: { "9.0.0": version } }),
      );
    });
    const npm = { npm_config_registry: url, npm_config_update_notifier: "false" };
    return { ...cleanEnv(folder), ...npm, TROUPE_PRICES_URL: `${url}/prices` };
  }

  it("saves the newest tables, and keeps a known change of price when that source is away", async () => {
    const id = "anthropic.claude-next";
    const prices = [rates(1), { from: "3000-01-01", ...rates(2) }];
    const home = scratchDir({
      "models/xai.json": JSON.stringify({ date: "2998-01-01", models: { [id]: row({ prices }) } }),
    });
    const { warnings } = await refreshTables(await registryWith(fileOf(listed(id, 7))), home);
    expect(warnings).toEqual([expect.stringContaining("HTTP 503")]);
    const { costOf, dateOf } = createProviders({ env: {}, home });
    vi.setSystemTime("3000-01-01");
    expect(["openai", "xai"].map((provider) => costOf({ provider, model: id }, MILLION))).toEqual([7, 2]);
    expect(dateOf("openai")).toBe("2999-01-01");
  });

  it("changes nothing if the source has a form that it does not know", async () => {
    const home = scratchDir();
    await expect(refreshTables(await registryWith(["another form"]), home)).rejects.toThrow("nothing has changed");
    expect(readdirSync(home)).toEqual([]);
  });
});
