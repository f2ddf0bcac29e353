import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Env, isRecord, parseDocument, readText, userFolder } from "@troupe/project/config-files";
import { UsageError } from "@troupe/protocol";

export interface RooSources {
  /** Files that Roo Code's "Export settings" wrote. */
  exports: string[];
  /** Folders that hold its `tasks` and `settings`. */
  storages: string[];
}

const EDITORS = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];
const REMOTE_EDITORS = [".vscode-server/data", ".cursor-server/data", ".local/share/code-server"];
/** Each name is that of the extension's folder, and the start of its settings' keys. */
const EXTENSIONS = ["roo-cline", "roo-code-nightly"];
const CLI_STORAGE = ".vscode-mock/global-storage";

const isStorage = (folder: string) => ["tasks", "settings"].some((name) => existsSync(join(folder, name)));

/** Sorts `paths` into exports and storage folders. If no folder is among them, finds those of the user's editors. */
export async function findRooSources(
  paths: readonly string[],
  env: Env,
  platform: NodeJS.Platform = process.platform,
): Promise<RooSources> {
  const sources: RooSources = { exports: [], storages: [] };
  for (const path of new Set(paths.map((given) => resolve(given)))) {
    if (!existsSync(path)) throw new UsageError(`${path} does not exist.`);
    if (!statSync(path).isDirectory()) sources.exports.push(path);
    else if (isStorage(path)) sources.storages.push(path);
    else throw new UsageError(`${path} is not Roo Code's storage: it has no "tasks" or "settings" folder.`);
  }
  if (sources.storages.length > 0) return sources;
  const candidates = await Promise.all(
    EXTENSIONS.flatMap((extension) => editorFolders(env, platform).map((editor) => storagesOf(editor, extension))),
  );
  sources.storages = [...new Set([...candidates.flat(), join(userFolder(env), CLI_STORAGE)])].filter(isStorage);
  if (sources.storages.length + sources.exports.length > 0) return sources;
  throw new UsageError("Found no Roo Code storage in your editors. Name its folder, or a settings export.");
}

function editorFolders(env: Env, platform: NodeJS.Platform): string[] {
  const home = userFolder(env);
  const bases: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(home, "Library/Application Support"),
    win32: env.APPDATA,
  };
  const base = bases[platform] || env.XDG_CONFIG_HOME || join(home, ".config");
  return [...EDITORS.map((name) => join(base, name)), ...REMOTE_EDITORS.map((name) => join(home, name))];
}

async function storagesOf(editor: string, extension: string): Promise<string[]> {
  const usual = join(editor, `User/globalStorage/rooveterinaryinc.${extension}`);
  if (!existsSync(usual)) return [];
  const file = join(editor, "User/settings.json");
  const settings = await readText(file)
    .then((text = "") => parseDocument(file, text))
    .catch(() => undefined);
  const custom = isRecord(settings?.data) ? settings.data[`${extension}.customStoragePath`] : undefined;
  return typeof custom === "string" && custom ? [custom, usual] : [usual];
}
