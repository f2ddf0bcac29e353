import type { Mode, ModelChoice, ToolSpec } from "@troupe/protocol";
import { jsonSchemaOf } from "./arguments.ts";
import { BUILT_IN_TOOLS } from "./built-in.ts";
import { namesMeantBy } from "./mend/name.ts";
import { isInMode } from "./policy/authorise.ts";
import type { EditTool, Tool } from "./tool.ts";

export interface ToolboxOptions {
  /** Tools besides the built-in ones. Of two with one name, the later counts. */
  tools?: readonly Tool[];
  /** Further tools, whose list is replaced when they change. */
  mcp?: { readonly tools: readonly Tool[] };
  /** The editing tool to offer, whatever the model prefers. */
  editTool?: EditTool;
  /** Names of tools that are neither offered nor run. */
  disabledTools?: readonly string[];
}

/** OpenAI's models from GPT-5 on are trained on `apply_patch`. */
const PREFERS_PATCHES = /(^|\/)(gpt-[5-9]|codex)/;

/** All trees share the specs of a tool that they share, and so its bytes on the wire are made once. */
const specs = new WeakMap<Tool, ToolSpec>();

function specOf(tool: Tool): ToolSpec {
  const { name, description, jsonSchema, parameters } = tool;
  const spec = specs.get(tool) ?? { name, description, parameters: jsonSchema ?? jsonSchemaOf(parameters) };
  specs.set(tool, spec);
  return spec;
}

function indexOf({ tools: given = [], mcp, disabledTools = [] }: ToolboxOptions) {
  const distinct = new Map([...BUILT_IN_TOOLS, ...(mcp?.tools ?? []), ...given].map((tool) => [tool.name, tool]));
  const tools = [...distinct.values()].filter(({ name }) => !disabledTools.includes(name));
  // A disabled name leads to `undefined`, so that it is not taken for a slip of another.
  const byName = new Map<string, Tool | undefined>();
  for (const tool of tools) for (const alias of tool.aliases ?? []) byName.set(alias, tool);
  for (const tool of tools) byName.set(tool.name, tool);
  for (const name of disabledTools) byName.set(name, undefined);
  return { tools, byName, mcpTools: mcp?.tools };
}

/** The tools of one host: which exist, and which a model is offered. */
export class Toolbox {
  readonly #options: ToolboxOptions;
  #index: ReturnType<typeof indexOf>;

  constructor(options: ToolboxOptions) {
    this.#options = options;
    this.#index = indexOf(options);
  }

  get #current() {
    if (this.#index.mcpTools !== this.#options.mcp?.tools) this.#index = indexOf(this.#options);
    return this.#index;
  }

  find(name: string): Tool | undefined {
    const { byName } = this.#current;
    const meant = byName.has(name) ? name : namesMeantBy(name).find((one) => byName.has(one));
    return byName.get(meant ?? name);
  }

  specs(mode: Mode, model: ModelChoice | undefined): ToolSpec[] {
    const preferred = this.#options.editTool ?? (model && PREFERS_PATCHES.test(model.model) ? "apply_patch" : "edit");
    const editTool = ([preferred, "edit", "apply_diff"] as const).find((name) => this.find(name)) ?? "apply_patch";
    return this.#current.tools
      .filter((tool) => isInMode(tool, mode) && (tool.offered?.({ mode, model, editTool }) ?? true))
      .map(specOf);
  }
}
