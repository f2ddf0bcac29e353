export { loadEnv, withoutSaved } from "./env.ts";
export { type Env, locations } from "./locations.ts";
export type { McpServer } from "./mcp-servers.ts";
export { resolveModel } from "./model-settings.ts";
export { loadProject, type Project, trustProject } from "./project.ts";
export type { Settings } from "./settings-schema.ts";
export { type Skill, skillsFor } from "./skills.ts";
export { findCommand, type SlashCommand } from "./slash-commands.ts";
