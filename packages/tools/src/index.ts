export { checkSandbox } from "./commands/sandbox.ts";
export { defineTool, type ToolDefinition, type ToolRun } from "./define-tool.ts";
export { editsIn } from "./diffs/edits.ts";
export { toImage } from "./documents/image.ts";
export { createToolHost, type LocalToolHost, type ToolHostOptions } from "./host.ts";
export { loadProjectTools, type ProjectToolOptions } from "./project-tools.ts";
export type { ProjectTools } from "./surroundings.ts";
export type { Tool } from "./tool.ts";
