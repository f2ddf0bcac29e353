// No list can say which fields and levels every model takes: a deployment or a gateway can give any name to any model.
// So a request asks for all that would help, and gives up whatever the server's refusal names.
import { type Failure, ReasoningEffort } from "@troupe/protocol";
import type { Model } from "./catalogue.ts";

/** The fields that a request can do without, each with the words by which a server refuses it. */
const OPTIONAL_FIELDS = {
  blockBinding: /block_binding|anthropic.beta|invalid beta flag/i,
  eagerInput: /eager_input_streaming/,
  summary: /reasoning.summar/i,
  encryptedReasoning: /encrypted.content/i,
  cacheMarks: /cache_control/,
};
type OptionalField = keyof typeof OPTIONAL_FIELDS;

/** A model as one server takes it. */
export interface ServedModel extends Model {
  refuses?: Partial<Record<OptionalField, true>>;
}

const LEVELS = ReasoningEffort.options;
/** Every model that has levels has this one. */
const COMMON_LEVEL = LEVELS.indexOf("high");
const ABOUT_REASONING = /reasoning|effort|thinking/i;
const ABOUT_OUTPUT = /in the (output|completion)|max_(completion_)?tokens/;
/** What is left of a window when a conversation is condensed. */
const OUTPUT_SHARE = 0.2;

const nextLevel = (effort: ReasoningEffort): ReasoningEffort | undefined => {
  const level = LEVELS.indexOf(effort);
  return level === COMMON_LEVEL ? undefined : LEVELS[level + Math.sign(COMMON_LEVEL - level)];
};

/** Moves the effort towards the common level, past those that the catalogue knows the model to lack. */
export function withKnownLevel(model: ServedModel): ServedModel {
  const { reasoningEffort: effort, lacks } = model;
  const next = effort && lacks?.includes(effort) && nextLevel(effort);
  return next ? withKnownLevel({ ...model, reasoningEffort: next }) : model;
}

/** The same model with less asked of it, if that may mend this failure. Repeating this always comes to an end. */
export function adjusted(model: ServedModel, { kind, message, contextWindow }: Failure): ServedModel | undefined {
  if (kind === "context_overflow") {
    const room = Math.floor((contextWindow ?? Infinity) * OUTPUT_SHARE);
    return ABOUT_OUTPUT.test(message) && room < (model.maxTokens ?? 0) ? { ...model, maxTokens: room } : undefined;
  }
  if (kind !== "refused") return undefined;
  const fields = Object.keys(OPTIONAL_FIELDS) as OptionalField[];
  const field = fields.find((name) => OPTIONAL_FIELDS[name].test(message) && !model.refuses?.[name]);
  if (field) return { ...model, refuses: { ...model.refuses, [field]: true } };
  const next = model.reasoningEffort && ABOUT_REASONING.test(message) && nextLevel(model.reasoningEffort);
  return next ? withKnownLevel({ ...model, reasoningEffort: next }) : undefined;
}
