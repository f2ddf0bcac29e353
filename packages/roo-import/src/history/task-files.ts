import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { entriesOf } from "@troupe/project/config-files";
import { messageOf, type Todo, type Tokens } from "@troupe/protocol";
import * as z from "zod";
import { RooMessage } from "./messages.ts";

/** Well inside the longest string that Node can hold. */
const MAX_FILE_MB = 256;

/** Roo Code's versions disagree on details, and no detail is worth losing a task for. */
const maybe = <Value>(schema: z.ZodType<Value>) => schema.optional().catch(undefined);
const listOf = <Item>(schema: z.ZodType<Item>) =>
  z.array(maybe(schema)).transform((items) => items.filter((item) => item !== undefined));
const amount = z.number().nonnegative().catch(0);
const spent = { tokensIn: amount, tokensOut: amount, cacheReads: amount, cacheWrites: amount };

const Item = z.object({
  id: maybe(z.string()),
  ts: maybe(z.number()),
  task: maybe(z.string()),
  workspace: maybe(z.string().min(1)),
  mode: maybe(z.string().min(1)),
  parentTaskId: maybe(z.string()),
  status: maybe(z.string()),
  /** The child that last completed for it, and that child's result. */
  completedByChildId: maybe(z.string()),
  completionResultSummary: maybe(z.string()),
  totalCost: maybe(z.number()),
  ...spent,
});
const UiMessage = z.object({ say: maybe(z.string()), text: z.string() });
const Request = z.object({ ...spent, cost: amount });
const TodoUpdate = z.object({
  tool: z.literal("updateTodoList"),
  todos: listOf(z.object({ content: z.string(), status: z.enum(["pending", "in_progress", "completed"]) })),
});

/** What is known of a task before its conversation is read. */
export type TaskEntry = z.infer<typeof Item> & { id: string; ts: number; folder: string };

export interface TaskContent {
  messages: RooMessage[];
  todos: Todo[];
  tokens: Tokens;
  costUsd: number | null;
}

export async function listTasks(storage: string): Promise<TaskEntry[]> {
  const index = await readOptional(join(storage, "tasks/_index.json"), z.object({ entries: listOf(Item) }));
  const indexed = new Map(index?.entries.map((item) => [item.id, item]));
  const entries: TaskEntry[] = [];
  for (const folder of await entriesOf(join(storage, "tasks"))) {
    const stats = await stat(folder).catch(() => undefined);
    if (!stats?.isDirectory()) continue;
    const id = basename(folder);
    const item = (await readOptional(join(folder, "history_item.json"), Item)) ?? indexed.get(id) ?? Item.parse({});
    entries.push({ ...item, id, ts: item.ts ?? Math.round(stats.mtimeMs), folder });
  }
  return entries;
}

/** Rejects if the task has no conversation that can be read. */
export async function readTask(entry: TaskEntry): Promise<TaskContent> {
  const paths = ["api_conversation_history.json", "claude_messages.json"].map((name) => join(entry.folder, name));
  const path = paths.find((candidate) => existsSync(candidate));
  if (!path) throw new Error("it has no conversation");
  const messages = await readJson(path, listOf(RooMessage)).catch((error) => {
    throw new Error(`${path} cannot be read: ${error instanceof z.ZodError ? "it is not a list" : messageOf(error)}`);
  });
  if (messages.length === 0) throw new Error("it has no conversation");

  const shown = (await readOptional(join(entry.folder, "ui_messages.json"), listOf(UiMessage))) ?? [];
  const todos = shown.flatMap(({ text }) => embedded(text, TodoUpdate)).at(-1)?.todos ?? [];
  const requests = shown.flatMap(({ say, text }) => (say === "api_req_started" ? embedded(text, Request) : []));
  return {
    messages,
    todos: todos.map(({ content, status }) => ({ text: content, status })),
    ...usageOf(entry.totalCost === undefined ? requests : [{ ...entry, cost: entry.totalCost }]),
  };
}

function usageOf(requests: readonly z.infer<typeof Request>[]): Pick<TaskContent, "tokens" | "costUsd"> {
  const sum = (key: keyof z.infer<typeof Request>) => requests.reduce((total, request) => total + request[key], 0);
  const [cacheReadTokens, cacheWriteTokens] = [sum("cacheReads"), sum("cacheWrites")];
  // Only some providers' input counts held the cached tokens, and nothing says which. A count below them cannot have.
  const uncached = sum("tokensIn") - cacheReadTokens - cacheWriteTokens;
  const inputTokens = uncached < 0 ? sum("tokensIn") : uncached;
  // Roo Code wrote 0 when it knew no price.
  return {
    tokens: { inputTokens, outputTokens: sum("tokensOut"), cacheReadTokens, cacheWriteTokens },
    costUsd: sum("cost") || null,
  };
}

function embedded<Value>(text: string, schema: z.ZodType<Value>): Value[] {
  try {
    return text.startsWith("{") ? [schema.parse(JSON.parse(text))] : [];
  } catch {
    return [];
  }
}

async function readJson<Value>(path: string, schema: z.ZodType<Value>): Promise<Value> {
  if ((await stat(path)).size > MAX_FILE_MB * 2 ** 20) throw new Error(`it is larger than ${MAX_FILE_MB} MB`);
  return schema.parse(JSON.parse(new TextDecoder().decode(await readFile(path))));
}

const readOptional = <Value>(path: string, schema: z.ZodType<Value>) => readJson(path, schema).catch(() => undefined);
