// The process in which a custom tool is loaded. Its two arguments are the files of its order and of its answer.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createJiti } from "jiti";
import type { ZodType } from "zod";
import type { Answer, CustomCall, Order } from "./exchange.ts";

interface Definition {
  name: string;
  description: string;
  parameters?: ZodType;
  execute(args: unknown, context: CustomCall["context"]): unknown;
}

type Candidate = Partial<Definition> | null | undefined;

// Tools get the whole of zod. Imported, all of it would be in the bundle, and slow every start.
const { z }: typeof import("zod") = createRequire(import.meta.url)("zod");
const ROO_TYPES = { defineCustomTool: (definition: unknown) => definition, parametersSchema: z, z };

const isDefinition = (value: Candidate): value is Definition =>
  typeof value?.name === "string" && typeof value.description === "string" && typeof value.execute === "function";

async function load({ file, cache }: Order): Promise<Definition[]> {
  const jiti = createJiti(file, { fsCache: cache, virtualModules: { "@roo-code/types": ROO_TYPES } });
  const exported = await jiti.import<Record<string, Candidate> & { default?: Record<string, Candidate> }>(file);
  // With CommonJS, the module itself or its default export may hold the tools.
  const candidates = [exported, ...Object.values(exported), ...Object.values<Candidate>(exported.default ?? {})];
  return [...new Set(candidates.filter(isDefinition))];
}

function describe({ name, description, parameters = z.object({}) }: Definition) {
  if (!(parameters instanceof z.ZodType)) throw new Error(`the parameters of ${name} are no Zod 4 schema`);
  return { name, description, parameters: z.toJSONSchema(parameters, { io: "input", unrepresentable: "any" }) };
}

async function call(tools: readonly Definition[], { name, args, context }: CustomCall): Promise<Answer> {
  const tool = tools.findLast((candidate) => candidate.name === name);
  if (!tool) throw new Error("its file no longer exports it");
  const parsed = await (tool.parameters ?? z.unknown()).safeParseAsync(args);
  if (parsed.error) return { outcome: { status: "invalid", text: z.prettifyError(parsed.error) } };
  const result = await tool.execute(parsed.data, context);
  return { outcome: { status: "ok", text: typeof result === "string" ? result : (JSON.stringify(result) ?? "") } };
}

async function answer(order: Order): Promise<Answer> {
  try {
    const tools = await load(order);
    return order.call ? await call(tools, order.call) : { tools: tools.map(describe) };
  } catch (error) {
    return { failure: error instanceof Error ? error.message : String(error) };
  }
}

const [orderFile = "", answerFile = ""] = process.argv.slice(2);
writeFileSync(answerFile, JSON.stringify(await answer(JSON.parse(readFileSync(orderFile, "utf8")))));
// A timer or a connection that the tool left open must not keep the task waiting.
process.exit();
