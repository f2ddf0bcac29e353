import { join } from "node:path";
import type { ConfigFolder } from "./config-folder.ts";
import { type Document, isRecord, type KeyPath, parseAs } from "./document.ts";
import { readVitalText } from "./files.ts";
import type { LoadReport } from "./load-report.ts";
import { isProfileKey, overlay, profileOf } from "./model-settings.ts";
import { type Profile, Settings } from "./settings-schema.ts";
import { keysNeedingTrust } from "./settings-trust.ts";

export const SETTINGS_FILES = ["config.json", "config.yaml", "config.yml"];

interface FoundSettings {
  dir: ConfigFolder;
  path: string;
  document: Document;
  settings: Settings;
}

export async function readSettings(dir: ConfigFolder, folder: string): Promise<FoundSettings | undefined> {
  const { report } = dir;
  const [path, ...others] = SETTINGS_FILES.map((name) => join(folder, name)).filter((file) => dir.has(file));
  if (path === undefined) return undefined;
  for (const other of others) {
    report.skipped("settings", other, `${report.label(path)} comes first`);
    report.warn(`${report.label(other)} is not read, because ${report.label(path)} comes first.`);
  }
  const { document, data } = parseAs(Settings, report.label(path), await readVitalText(path));
  for (const key of droppedKeys(document.data, data)) {
    report.warn(`${document.placeOf(key)}: unknown setting "${key.join(".")}" is ignored.`);
  }
  report.loaded("settings", path);
  const { $schema, mcpServers, hooks, ...settings } = data;
  return { dir, path, document, settings };
}

function droppedKeys(written: unknown, kept: unknown): KeyPath[] {
  if (!isRecord(written) || !isRecord(kept)) return [];
  return Object.keys(written).flatMap((key) =>
    Object.hasOwn(kept, key) ? droppedKeys(written[key], kept[key]).map((path) => [key, ...path]) : [[key]],
  );
}

/** The project's settings, as far as it is trusted with them, over the user's. */
export function mergeSettings(report: LoadReport, user: Settings, found: FoundSettings | undefined): Settings {
  if (!found) return user;
  const project = { ...found.settings };
  for (const key of keysNeedingTrust(project, user)) {
    if (!report.grants("settings", found.path, key, project[key])) delete project[key];
  }
  const rest = Object.entries(user).filter(([key]) => !isProfileKey(key));
  return { ...Object.fromEntries(rest), ...project, ...modelSettings(user, project), ...combined(user, project) };
}

function modelSettings(user: Settings, project: Settings): Profile {
  const elsewhere = project.profile !== undefined || (project.provider ?? user.provider) !== user.provider;
  return overlay(elsewhere ? {} : profileOf(user), profileOf(project));
}

/** The settings to which both files can add. */
function combined(user: Settings, project: Settings): Settings {
  const both: Settings = {};
  for (const key of ["denyCommands", "disabledTools"] as const) {
    if (user[key] && project[key]) both[key] = [...new Set([...user[key], ...project[key]])];
  }
  for (const key of ["profiles", "modeProfiles", "models", "headers", "condense"] as const) {
    if (user[key] && project[key]) Object.assign(both, { [key]: { ...user[key], ...project[key] } });
  }
  if (user.customInstructions && project.customInstructions) {
    both.customInstructions = `${user.customInstructions}\n\n${project.customInstructions}`;
  }
  return both;
}
