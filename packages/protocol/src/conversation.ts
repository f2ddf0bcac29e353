import * as z from "zod";

/** Data that a provider needs back unchanged, such as a signature. Only the adapter that made it reads it. */
export const Echo = z.record(z.string(), z.unknown());
export type Echo = z.infer<typeof Echo>;

export const Image = z.object({
  type: z.literal("image"),
  mediaType: z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]),
  base64: z.string(),
});
export type Image = z.infer<typeof Image>;

export const Part = z.discriminatedUnion("type", [z.object({ type: z.literal("text"), text: z.string() }), Image]);
export type Part = z.infer<typeof Part>;

export const Call = z.object({
  type: z.literal("call"),
  /** Unique in its task. */
  id: z.string(),
  name: z.string(),
  args: z.record(z.string(), z.unknown()),
  /** Set when the arguments were no JSON object. Such a call never runs, and its `args` are empty. */
  defect: z.enum(["cut_short", "malformed"]).optional(),
  /** Set when the call was mended. The provider gets this back, since it may have signed what its model wrote. */
  written: z.object({ name: z.string(), args: z.record(z.string(), z.unknown()) }).optional(),
  echo: Echo.optional(),
});
export type Call = z.infer<typeof Call>;

export const Block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string(), echo: Echo.optional() }),
  z.object({ type: z.literal("reasoning"), text: z.string(), echo: Echo.optional() }),
  Call,
]);
export type Block = z.infer<typeof Block>;

export interface CallResult {
  callId: string;
  text: string;
  images: Image[];
  isError: boolean;
}

export interface UserMessage {
  role: "user";
  /** One for each call of the reply before, in call order. */
  results: CallResult[];
  parts: Part[];
  /** Nobody spoke, so the parts are only Troupe's own notes. They belong with the results, and begin no new turn. */
  automatic?: true;
}

export interface AssistantMessage {
  role: "assistant";
  blocks: Block[];
  /** Who wrote it. Reasoning and echoes mean nothing to any other model. */
  author: { provider: string; model: string };
}

/** A message never changes once made, so adapters may cache its wire form by identity. */
export type Message = UserMessage | AssistantMessage;

export const Todo = z.object({ text: z.string(), status: z.enum(["pending", "in_progress", "completed"]) });
export type Todo = z.infer<typeof Todo>;

export const callsOf = (blocks: readonly Block[]): Call[] => blocks.filter((block) => block.type === "call");

export const textOf = (content: readonly (Block | Part)[]): string =>
  content.flatMap((item) => (item.type === "text" ? [item.text] : [])).join("\n");
