import { ReasoningEffort } from "@troupe/protocol";
import * as z from "zod";

const dollars = z.number().nonnegative();
const tokens = z.int().positive();

/** US dollars for a million tokens. A cached token that has no rate costs what any other does. */
const Rates = z.object({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
});
export type Rates = z.infer<typeof Rates>;

const Price = Rates.extend({
  /** The UTC day on which it starts to apply. The first of a model's prices has none. */
  from: z.iso.date().optional(),
  /** In rising order: the rates for a whole request whose prompt has more than `above` tokens. */
  tiers: z.array(Rates.extend({ above: tokens })).optional(),
});
export type Price = z.infer<typeof Price>;

const Row = z.object({
  window: tokens,
  maxOutput: tokens,
  /** How Claude is told to think: with a token budget, as it sees fit, or with no way to stop it. */
  thinking: z.enum(["budget", "adaptive", "always"]).optional(),
  /** The reasoning efforts that the model does not have. */
  lacks: z.array(ReasoningEffort).optional(),
  textOnly: z.literal(true).optional(),
  noTemperature: z.literal(true).optional(),
  /** Oldest first. */
  prices: z.array(Price).optional(),
});
export type Row = z.infer<typeof Row>;

/** What is known of one provider's models, by id, and when that was true. */
export const Table = z.object({ date: z.iso.date(), models: z.record(z.string(), Row) });
export type Table = z.infer<typeof Table>;

export const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

export const priceOn = (day: string, prices: readonly Price[] = []): Price | undefined =>
  prices.findLast(({ from = "" }) => from <= day);
