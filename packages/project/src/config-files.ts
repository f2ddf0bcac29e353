// For code that reads or writes config files itself, such as an importer.
export { BUILT_IN_MODES } from "./built-in-modes.ts";
export { isRecord, parseAs, parseDocument } from "./document.ts";
export { entriesOf, readText, readVitalText } from "./files.ts";
export { KeyFile } from "./key-file.ts";
export { type Env, locations, userFolder } from "./locations.ts";
export { McpEntry } from "./mcp-schema.ts";
export { ModeEntry } from "./mode-schema.ts";
export { Profile, Settings } from "./settings-schema.ts";
export { save, UserFile } from "./user-file.ts";
export { openSettingsFile } from "./user-settings.ts";
