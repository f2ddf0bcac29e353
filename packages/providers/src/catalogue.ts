import type { ModelChoice, ModelInfo, Tokens } from "@troupe/protocol";
import { loadTable } from "./models/store.ts";
import { dayOf, type Price, priceOn, type Row, type Table } from "./models/table.ts";
import { entryOf, PRESETS } from "./presets.ts";

const DEFAULT_CONTEXT_WINDOW = 128_000;
const DEFAULT_OUTPUT_TOKENS = 32_000;

/** What shapes a request for one model. */
export interface Model extends ModelChoice, Pick<Row, "thinking" | "lacks" | "textOnly"> {
  /** The output limit to ask for, if one is to be sent. */
  maxTokens: number | undefined;
}

export interface Catalogue {
  /** What the choice, the settings and the tables say of a model. */
  knownOf(choice: ModelChoice): ModelInfo;
  /** The same, with the window that is assumed if none is known. */
  infoOf(choice: ModelChoice): ModelInfo & { contextWindow: number };
  /** The cost of one request in US dollars, or null if the model has no known price. */
  costOf(choice: ModelChoice, tokens: Tokens): number | null;
  modelOf(choice: ModelChoice): Model;
  /** The ids that the catalogue has for a provider. */
  knownModels(provider: string): string[];
  /** The day on which what the catalogue says of a provider was compiled. */
  dateOf(provider: string): string | undefined;
  /**
   * The id that a name such as `opus` stands for: the newest of that family, where `usual` shows that Claude's models
   * are served by their own ids. Any other name is an id already.
   */
  modelForAlias(name: string, usual: ModelChoice): string | undefined;
}

/** Takes off a cloud's prefix and a snapshot's date: `us.anthropic.claude-haiku-4-5-20251001-v1:0`. */
const familyOf = (id: string) =>
  id.replace(/^.*anthropic\./, "").replace(/([-@]\d{8}|-\d{4}-\d\d-\d\d)?(-v\d+(:\d+)?)?$/, "");

/** For a Claude that the catalogue lacks. Before 4.6 it thinks on a budget, and the newest cannot stop. */
function likelyThinking(id: string): Row["thinking"] {
  if (/claude-(3-7|[a-z]+-4(?!-[6-9]))/.test(id)) return "budget";
  return /claude-[a-z]+-\d/.test(id) ? "always" : undefined;
}

/** The newest Claude models take no temperature. The others, and OpenAI's, take one only while they do not reason. */
function refusesTemperature(
  { provider, model, reasoningEffort }: ModelChoice,
  { noTemperature, thinking }: Partial<Row>,
) {
  const api = entryOf(PRESETS, provider)?.api;
  if (noTemperature) return true;
  if (api === "chat" || (reasoningEffort === "none" && thinking !== "always")) return false;
  if (api === "responses") return /^(o\d|gpt-([5-9]|\d\d))/.test(model);
  return reasoningEffort !== undefined || thinking === "adaptive" || thinking === "always";
}

/** Whether the provider caches prefixes for every model. Of the others, only a model's price tells. */
export const cachesPrefixes = (provider: string): boolean => (entryOf(PRESETS, provider)?.api ?? "chat") !== "chat";

const makerOf = (provider: string): string => entryOf(PRESETS, provider)?.resells ?? provider;

/** `configured` is keyed by a model's id, or by `provider/id`, which wins. Refreshed tables are under `home`. */
export function createCatalogue(configured: Record<string, ModelInfo> = {}, home?: string): Catalogue {
  const tables = new Map<string, Table | undefined>();
  function tableOf(provider: string): Table | undefined {
    if (!tables.has(provider)) tables.set(provider, loadTable(provider, home));
    return tables.get(provider);
  }
  const ownOrMakers = (provider: string) => tableOf(provider) ?? tableOf(makerOf(provider));
  const knownModels = (provider: string) => Object.keys(ownOrMakers(provider)?.models ?? {});
  const newestClaude = (provider: string, family: string) =>
    knownModels(provider).findLast((id) => id.startsWith(`claude-${family}-`));

  function rowAt(provider: string, id: string): Row | undefined {
    const models = tableOf(provider)?.models;
    return entryOf(models, id) ?? entryOf(models, familyOf(id));
  }

  /** A Claude that is newer than the table has at least the limits of the last of its family. */
  function forerunnerOf(provider: string, id: string): Row | undefined {
    const family = likelyThinking(id) === "always" && /claude-([a-z]+)-/.exec(id)?.[1];
    const newest = family && newestClaude(provider, family);
    return newest ? rowAt(provider, newest) : undefined;
  }

  function traitsOf({ provider, model }: ModelChoice): Partial<Row> {
    const maker = makerOf(provider);
    const row = rowAt(maker, model) ?? rowAt(provider, model) ?? forerunnerOf(maker, model);
    return { thinking: likelyThinking(model), ...row };
  }

  const configFor = ({ provider, model }: ModelChoice): ModelInfo => ({
    ...entryOf(configured, model),
    ...entryOf(configured, `${provider}/${model}`),
  });

  const priceOf = (choice: ModelChoice): Price | undefined =>
    configFor(choice).price ?? priceOn(dayOf(Date.now()), rowAt(choice.provider, choice.model)?.prices);

  function knownOf(choice: ModelChoice): ModelInfo {
    const [ours, theirs, price] = [traitsOf(choice), configFor(choice), priceOf(choice)];
    const { from, tiers, ...rates } = price ?? { input: 0, output: 0 };
    return {
      contextWindow: choice.contextWindow ?? theirs.contextWindow ?? ours.window,
      maxOutputTokens: theirs.maxOutputTokens ?? ours.maxOutput,
      price: price && rates,
    };
  }

  return {
    knownOf,
    knownModels,
    dateOf: (provider) => ownOrMakers(provider)?.date,

    infoOf(choice) {
      const known = knownOf(choice);
      return { ...known, contextWindow: known.contextWindow ?? DEFAULT_CONTEXT_WINDOW };
    },

    costOf(choice, { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }) {
      const price = priceOf(choice);
      if (!price) return null;
      const promptTokens = inputTokens + cacheReadTokens + cacheWriteTokens;
      const rates = price.tiers?.findLast(({ above }) => promptTokens > above) ?? price;
      const { input, output, cacheRead = input, cacheWrite = input } = rates;
      const cached = cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite;
      return (inputTokens * input + outputTokens * output + cached) / 1e6;
    },

    modelOf(choice) {
      const traits = traitsOf(choice);
      const { thinking, lacks, textOnly, maxOutput = DEFAULT_OUTPUT_TOKENS } = traits;
      const temperature = refusesTemperature(choice, traits) ? undefined : choice.temperature;
      const cap = entryOf(PRESETS, choice.provider)?.maxTokens;
      const maxTokens = configFor(choice).maxOutputTokens ?? (cap && Math.min(cap, maxOutput));
      return { ...choice, thinking, lacks, textOnly, temperature, maxTokens };
    },

    modelForAlias(name, usual) {
      const family = /^(fable|opus|sonnet|haiku)(\[1m\])?$/i.exec(name)?.[1]?.toLowerCase();
      if (!family) return name === "inherit" ? usual.model : name;
      if (usual.model.toLowerCase().includes(family)) return usual.model;
      return /^claude-/.test(usual.model) ? newestClaude(usual.provider, family) : undefined;
    },
  };
}
