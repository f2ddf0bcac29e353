import type { Mode, ModelChoice, ToolSpec } from "@troupe/protocol";
import { jsonSchemaOf } from "./arguments.ts";
import { BUILT_IN_TOOLS } from "./built-in.ts";
import { namesMeantBy } from "./mend/name.ts";
import { isInMode } from "./policy/authorise.ts";
import type { EditTool, Tool } from "./tool.ts";

export interface ToolboxOptions {
  /** Tools besides the built-in ones. Of two with one name, the later counts. */
  tools?: readonly Tool[];
  /** The editing tool to offer, whatever the model prefers. */
  editTool?: EditTool;
  /** Names of tools that are neither offered nor run. */
  disabledTools?: readonly string[];
}

/** OpenAI's models from GPT-5 on are trained on `apply_patch`. */
const PREFERS_PATCHES = /(^|\/)(gpt-[5-9]|codex)/;

const specOf = ({ name, description, jsonSchema, parameters }: Tool): ToolSpec => ({
  name,
  description,
  parameters: jsonSchema ?? jsonSchemaOf(parameters),
});

/** The tools of one host: which exist, and which a model is offered. */
export class Toolbox {
  readonly #tools: Tool[];
  /** A disabled name leads to `undefined`, so that it is not taken for a slip of another. */
  readonly #byName = new Map<string, Tool | undefined>();
  readonly #editTool: EditTool | undefined;

  constructor({ tools = [], editTool, disabledTools = [] }: ToolboxOptions) {
    const distinct = new Map([...BUILT_IN_TOOLS, ...tools].map((tool) => [tool.name, tool]));
    this.#tools = [...distinct.values()].filter(({ name }) => !disabledTools.includes(name));
    this.#editTool = editTool;
    for (const tool of this.#tools) for (const alias of tool.aliases ?? []) this.#byName.set(alias, tool);
    for (const tool of this.#tools) this.#byName.set(tool.name, tool);
    for (const name of disabledTools) this.#byName.set(name, undefined);
  }

  find(name: string): Tool | undefined {
    const meant = this.#byName.has(name) ? name : namesMeantBy(name).find((one) => this.#byName.has(one));
    return this.#byName.get(meant ?? name);
  }

  specs(mode: Mode, model: ModelChoice | undefined): ToolSpec[] {
    const preferred = this.#editTool ?? (model && PREFERS_PATCHES.test(model.model) ? "apply_patch" : "edit");
    const editTool = ([preferred, "edit", "apply_diff"] as const).find((name) => this.find(name)) ?? "apply_patch";
    return this.#tools
      .filter((tool) => isInMode(tool, mode) && (tool.offered?.({ mode, model, editTool }) ?? true))
      .map(specOf);
  }
}
