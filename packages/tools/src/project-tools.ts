import { BUILT_IN_TOOLS } from "./built-in.ts";
import type { CodeIndex } from "./search-index/code-index.ts";
import type { Embedder } from "./search-index/meaning.ts";
import type { McpServers, ProjectTools, Surroundings } from "./surroundings.ts";
import type { Tool } from "./tool.ts";
import { codebaseSearch } from "./tools/codebase-search.ts";
import type { ImageMaker } from "./tools/generate-image.ts";
import { generateImage } from "./tools/generate-image.ts";
import { runSlashCommand } from "./tools/run-slash-command.ts";
import { hasWorkflows, runWorkflow } from "./tools/run-workflow.ts";
import { skill } from "./tools/skill.ts";
import { webFetch } from "./tools/web-fetch.ts";

export interface ProjectToolOptions extends Surroundings {
  /** Adds embeddings to `codebase_search`. */
  embed?: Embedder["embed"];
  /** Tells one model's vectors from another's. */
  embeddingModel?: string;
  /** Without it there is no `generate_image`. */
  generateImage?: ImageMaker;
}

/** The tools that depend on a project and its settings. Only what the project uses is imported or started. */
export async function loadProjectTools(options: ProjectToolOptions): Promise<ProjectTools> {
  const { project } = options;
  let index: Promise<CodeIndex> | undefined;
  const tools = [codebaseSearch(() => (index ??= openIndex(options))), skill(project), runSlashCommand(project)];
  tools.push(webFetch({ env: options.env, deniedHosts: project.deniedHosts }));
  if (hasWorkflows(project)) tools.push(runWorkflow(project));
  if (options.generateImage) tools.push(generateImage(options.generateImage));

  const taken = [...BUILT_IN_TOOLS, ...tools].flatMap(({ name, aliases = [] }) => [name, ...aliases]);
  const [custom, mcp] = await Promise.all([customTools(options, taken), mcpTools(options)]);
  return {
    tools: [...tools, ...custom],
    mcp,
    close: async () => void (await Promise.all([mcp?.close(), index?.then((opened) => opened.close())])),
  };
}

async function openIndex({ project, home, warn, embed, embeddingModel = "" }: ProjectToolOptions): Promise<CodeIndex> {
  const { CodeIndex } = await import("./search-index/code-index.ts");
  return new CodeIndex({
    home,
    root: project.root,
    encoding: project.settings.encoding,
    warn,
    embedder: embed && { embed, model: embeddingModel },
  });
}

async function customTools(options: Surroundings, taken: readonly string[]): Promise<Tool[]> {
  if (options.project.customToolFiles.length === 0) return [];
  return (await import("./custom/tools.ts")).loadCustomTools(options, taken);
}

async function mcpTools(options: Surroundings): Promise<McpServers | undefined> {
  if (options.project.mcpServers.length === 0) return undefined;
  return (await import("./mcp/servers.ts")).connectServers(options);
}
