import type { ModelChoice, ModelInfo, Tokens } from "@troupe/protocol";
import { MODELS, type Rates, type Traits } from "./models.ts";
import { entryOf, PRESETS } from "./presets.ts";

const DEFAULT_CONTEXT_WINDOW = 128_000;
const DEFAULT_OUTPUT_TOKENS = 32_000;

/** What shapes a request for one model. */
export interface Model extends ModelChoice, Pick<Traits, "thinking" | "textOnly"> {
  /** The output limit to ask for, if one is to be sent. */
  maxTokens: number | undefined;
}

export interface Catalogue {
  infoOf(choice: ModelChoice): ModelInfo & { contextWindow: number };
  /** The cost of one request in US dollars, or null if the model has no known price. */
  costOf(choice: ModelChoice, tokens: Tokens): number | null;
  modelOf(choice: ModelChoice): Model;
}

const priceOf = ([input, output, cacheRead, cacheWrite]: Rates) => ({ input, output, cacheRead, cacheWrite });

/** Takes off a cloud's prefix and a snapshot's date: `us.anthropic.claude-haiku-4-5-20251001-v1:0`. */
const familyOf = (id: string) => id.replace(/^.*anthropic\./, "").replace(/([-@]\d{8})?(-v\d+(:\d+)?)?$/, "");

/** For a Claude that the catalogue lacks. Before 4.6 it thinks on a budget, and the newest cannot stop. */
function likelyThinking(id: string): Traits["thinking"] {
  if (/claude-(3-7|[a-z]+-4(?!-[6-9]))/.test(id)) return "budget";
  return /claude-[a-z]+-\d/.test(id) ? "always" : undefined;
}

function builtIn({ provider, model }: ModelChoice): ModelInfo & Traits {
  const listed = entryOf(entryOf(MODELS, provider), model) ?? entryOf(entryOf(MODELS, provider), familyOf(model));
  const original = entryOf(entryOf(MODELS, entryOf(PRESETS, provider)?.resells ?? provider), familyOf(model));
  const [contextWindow, maxOutputTokens, , traits] = original ?? listed ?? [];
  const price = listed && priceOf(listed[2]);
  return {
    thinking: likelyThinking(model),
    ...traits,
    contextWindow,
    maxOutputTokens,
    price,
    above: listed?.[3]?.above,
  };
}

/** The ids of a provider's models that the built-in catalogue knows. */
export const listModels = (provider: string): string[] => Object.keys(entryOf(MODELS, provider) ?? {});

/**
 * The id that a name such as `opus` stands for: the newest of that family, where `usual` shows that Claude's models
 * are served by their own ids. Any other name is an id already.
 */
export function modelForAlias(name: string, usual: ModelChoice): string | undefined {
  const family = /^(fable|opus|sonnet|haiku)(\[1m\])?$/i.exec(name)?.[1]?.toLowerCase();
  if (!family) return name === "inherit" ? usual.model : name;
  if (usual.model.toLowerCase().includes(family)) return usual.model;
  if (!/^claude-/.test(usual.model)) return undefined;
  return listModels(usual.provider).findLast((id) => id.startsWith(`claude-${family}-`));
}

/** Whether the provider caches prefixes for every model. Of the others, only a model's price tells. */
export const cachesPrefixes = (provider: string): boolean => (entryOf(PRESETS, provider)?.api ?? "chat") !== "chat";

/** `configured` is keyed by a model's id, or by `provider/id`, which wins. */
export function createCatalogue(configured: Record<string, ModelInfo> = {}): Catalogue {
  const configFor = ({ provider, model }: ModelChoice): ModelInfo => ({
    ...entryOf(configured, model),
    ...entryOf(configured, `${provider}/${model}`),
  });

  return {
    infoOf(choice) {
      const [ours, theirs] = [builtIn(choice), configFor(choice)];
      return {
        contextWindow: choice.contextWindow ?? theirs.contextWindow ?? ours.contextWindow ?? DEFAULT_CONTEXT_WINDOW,
        maxOutputTokens: theirs.maxOutputTokens ?? ours.maxOutputTokens,
        price: theirs.price ?? ours.price,
      };
    },

    costOf(choice, { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }) {
      const { price: usual, above } = builtIn(choice);
      const isLong = above && inputTokens + cacheReadTokens + cacheWriteTokens > above[0];
      const price = configFor(choice).price ?? (isLong ? priceOf(above[1]) : usual);
      if (!price) return null;
      const { input, output, cacheRead = input, cacheWrite = input } = price;
      const cached = cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite;
      return (inputTokens * input + outputTokens * output + cached) / 1e6;
    },

    modelOf(choice) {
      const { thinking, textOnly, maxOutputTokens = DEFAULT_OUTPUT_TOKENS } = builtIn(choice);
      const cap = entryOf(PRESETS, choice.provider)?.maxTokens;
      const maxTokens = configFor(choice).maxOutputTokens ?? (cap && Math.min(cap, maxOutputTokens));
      return { ...choice, thinking, textOnly, maxTokens };
    },
  };
}
