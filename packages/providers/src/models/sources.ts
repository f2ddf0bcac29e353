// Turns the two public sources into tables. pi-ai has the models, their limits and today's prices, which it compiles
// from models.dev and the providers. genai-prices knows the day on which a price will change.
import type { ReasoningEffort } from "@troupe/protocol";
import * as z from "zod";
import { type Price, priceOn, type Rates, type Row, type Table } from "./table.ts";

/** What the sources call each provider. */
export const SOURCE_NAMES: Readonly<Record<string, { models: string; changes: string }>> = {
  anthropic: { models: "anthropic", changes: "anthropic" },
  openai: { models: "openai", changes: "openai" },
  openrouter: { models: "openrouter", changes: "openrouter" },
  deepseek: { models: "deepseek", changes: "deepseek" },
  gemini: { models: "google", changes: "google" },
  mistral: { models: "mistral", changes: "mistral" },
  xai: { models: "xai", changes: "x-ai" },
  moonshot: { models: "moonshotai", changes: "moonshotai" },
  zai: { models: "zai", changes: "zai" },
  minimax: { models: "minimax", changes: "minimax" },
  azure: { models: "azure", changes: "azure" },
  bedrock: { models: "amazon-bedrock", changes: "aws" },
};

const dollars = z.number().nonnegative();
const PiRates = z.object({ input: dollars, output: dollars, cacheRead: dollars, cacheWrite: dollars });
const PiModel = z.object({
  id: z.string(),
  type: z.literal("chat"),
  reasoning: z.boolean(),
  input: z.array(z.string()),
  contextWindow: z.int().positive(),
  maxTokens: z.int().positive(),
  cost: PiRates.extend({ tiers: z.array(PiRates.extend({ inputTokensAbove: z.int().positive() })).optional() }),
  /** `null` marks a level that the model lacks. */
  thinkingLevelMap: z.record(z.string(), z.unknown()).default({}),
  compat: z.object({ forceAdaptiveThinking: z.boolean(), supportsTemperature: z.boolean() }).partial().default({}),
});
type PiModel = z.infer<typeof PiModel>;

/** One provider's file groups its models by protocol. */
const PiFile = z.record(z.string(), z.record(z.string(), z.unknown()));

const LEVELS = {
  none: "off",
  minimal: "minimal",
  low: "low",
  medium: "medium",
  high: "high",
  xhigh: "xhigh",
  max: "max",
};

/** The source writes 0 where it knows no rate. */
const ratesOf = ({ input, output, cacheRead, cacheWrite }: z.infer<typeof PiRates>): Rates => ({
  input,
  output,
  cacheRead: cacheRead || undefined,
  cacheWrite: cacheWrite || undefined,
});

function priceOf({ id, cost }: PiModel): Price | undefined {
  // A router such as `openrouter/auto` is listed at 0, and bills what the model behind it costs.
  if (cost.input + cost.output === 0 && !/[:/]free$/.test(id)) return undefined;
  const tiers = cost.tiers?.map((tier) => ({ above: tier.inputTokensAbove, ...ratesOf(tier) }));
  return { ...ratesOf(cost), tiers: tiers?.toSorted((a, b) => a.above - b.above) };
}

function thinkingOf({ reasoning, compat, thinkingLevelMap }: PiModel): Row["thinking"] {
  if (!reasoning) return undefined;
  if (!compat.forceAdaptiveThinking) return "budget";
  return thinkingLevelMap.off === null ? "always" : "adaptive";
}

function rowOf(provider: string, model: PiModel, prices: Price[] | undefined): Row {
  const lacks = Object.entries(LEVELS).filter(([, level]) => model.thinkingLevelMap[level] === null);
  return {
    window: model.contextWindow,
    maxOutput: model.maxTokens,
    thinking: provider === "anthropic" ? thinkingOf(model) : undefined,
    lacks: lacks.length > 0 ? lacks.map(([effort]) => effort as ReasoningEffort) : undefined,
    textOnly: model.input.includes("image") ? undefined : true,
    noTemperature: model.compat.supportsTemperature === false || undefined,
    prices,
  };
}

/** A model's prices over time, oldest first. */
export type PriceHistory = (provider: string, id: string) => readonly Price[] | undefined;

/** A history counts only while it has a change to come. After that, the listed price is the fresher one. */
function pricesOf(model: PiModel, history: readonly Price[], date: string): Price[] | undefined {
  const coming = history.filter(({ from = "" }) => from > date);
  const present = (coming.length > 0 && priceOn(date, history)) || priceOf(model);
  return present && [{ ...present, from: undefined }, ...coming];
}

/** `file` is pi-ai's for that provider, as of `date`. */
export function tableOf(provider: string, file: unknown, date: string, historyOf: PriceHistory): Table {
  const models = Object.values(PiFile.parse(file))
    .flatMap(Object.values)
    .flatMap((entry) => PiModel.safeParse(entry).data ?? [])
    // Troupe reaches Bedrock through Anthropic's protocol.
    .filter(({ id }) => provider !== "bedrock" || id.includes("anthropic."))
    .toSorted((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  if (models.length === 0) throw new Error(`It lists no model of ${provider} in a form that Troupe knows.`);
  const rows = models.map((model) => {
    const prices = pricesOf(model, historyOf(provider, model.id) ?? [], date);
    return [model.id, rowOf(provider, model, prices)];
  });
  return { date, models: Object.fromEntries(rows) };
}

const Tiered = z.union([
  dollars.transform((base) => ({ base, tiers: [] })),
  z.object({ base: dollars, tiers: z.array(z.object({ start: z.int().positive(), price: dollars })) }),
]);
const Period = z.object({
  /** A price for some hours of the day does not parse, so its model is left to the other source. */
  constraint: z.object({ start_date: z.iso.date() }).nullish(),
  prices: z.object({
    input_mtok: Tiered,
    output_mtok: Tiered,
    cache_read_mtok: Tiered.optional(),
    cache_write_mtok: Tiered.optional(),
  }),
});
const DatedModel = z.object({ id: z.string(), prices: z.array(Period) });
const DatedFile = z.array(z.object({ id: z.string(), models: z.array(z.unknown()) }));

function priceIn({ constraint, prices }: z.infer<typeof Period>): Price {
  const ratesAbove = (tokens: number): Rates => {
    const rate = ({ base, tiers }: z.infer<typeof Tiered>) =>
      tiers.findLast(({ start }) => start <= tokens)?.price ?? base;
    return {
      input: rate(prices.input_mtok),
      output: rate(prices.output_mtok),
      cacheRead: prices.cache_read_mtok && rate(prices.cache_read_mtok),
      cacheWrite: prices.cache_write_mtok && rate(prices.cache_write_mtok),
    };
  };
  const starts = new Set(Object.values(prices).flatMap(({ tiers }) => tiers.map(({ start }) => start)));
  const tiers = [...starts].sort((a, b) => a - b).map((above) => ({ above, ...ratesAbove(above) }));
  return { from: constraint?.start_date, ...ratesAbove(0), tiers: tiers.length > 0 ? tiers : undefined };
}

/** `file` is the data of genai-prices. */
export function priceHistoryIn(file: unknown): PriceHistory {
  const histories = new Map<string, Price[]>();
  for (const provider of DatedFile.parse(file)) {
    for (const { id, prices } of provider.models.flatMap((entry) => DatedModel.safeParse(entry).data ?? [])) {
      histories.set(`${provider.id}/${id.toLowerCase()}`, prices.map(priceIn));
    }
  }
  return (provider, id) => histories.get(`${SOURCE_NAMES[provider]?.changes}/${id.toLowerCase()}`);
}
