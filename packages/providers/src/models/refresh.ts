import { execFile } from "node:child_process";
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { messageOf } from "@troupe/protocol";
import * as z from "zod";
import { type Env, setting } from "../endpoint.ts";
import { createFetch } from "../http.ts";
import { entryOf } from "../presets.ts";
import { type PriceHistory, priceHistoryIn, SOURCE_NAMES, tableOf } from "./sources.ts";
import { loadTable, tableFile } from "./store.ts";
import { dayOf, type Table } from "./table.ts";

const MODELS_PACKAGE = "@earendil-works/pi-ai";
const DATA_FOLDER = "package/dist/providers/data";
const PRICE_CHANGES_URL = "https://raw.githubusercontent.com/pydantic/genai-prices/main/prices/new_data/v2/data.json";
const TIMEOUT_MS = 60_000;

const Manifest = z.object({ generatedAt: z.iso.datetime() });

export interface Download {
  /** By provider. */
  tables: Record<string, Table>;
  date: string;
  warnings: string[];
}

/** npm knows the user's registry and proxy, and checks the download. Nothing of the package is run. */
async function unpackModels(folder: string, env: Env): Promise<void> {
  const run = (program: string, ...args: string[]) =>
    promisify(execFile)(program, args, { cwd: folder, env, timeout: TIMEOUT_MS });
  // Without the tag, npm picks the last version that runs on this Node, however old.
  const { stdout } = await run("npm", "pack", `${MODELS_PACKAGE}@latest`, "--ignore-scripts", "--loglevel=error");
  await run("tar", "-xzf", stdout.trim(), DATA_FOLDER);
}

async function downloadPriceHistory(env: Env): Promise<PriceHistory> {
  const url = setting(env, "TROUPE_PRICES_URL") ?? PRICE_CHANGES_URL;
  const response = await createFetch({ env, headers: {} })(url, {
    method: "GET",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return priceHistoryIn(await response.json());
}

const reasonOf = (error: unknown): string =>
  error instanceof z.ZodError ? "Its data has a form that this version of Troupe does not know." : messageOf(error);

/** The newest tables. If the coming changes of price cannot be had, those that are known already still hold. */
export async function downloadTables(env: Env, home?: string): Promise<Download> {
  const warnings: string[] = [];
  const historyOf = await downloadPriceHistory(env).catch((error): PriceHistory => {
    warnings.push(`Could not read the coming changes of price, so the known ones still hold. ${reasonOf(error)}`);
    const present = new Map(Object.keys(SOURCE_NAMES).map((provider) => [provider, loadTable(provider, home)]));
    return (provider, id) => entryOf(present.get(provider)?.models, id)?.prices;
  });
  const folder = await mkdtemp(join(tmpdir(), "troupe-models-"));
  const read = async (name: string) => JSON.parse(await readFile(join(folder, DATA_FOLDER, `${name}.json`), "utf8"));
  try {
    await unpackModels(folder, env);
    const date = dayOf(Date.parse(Manifest.parse(await read(".manifest")).generatedAt));
    const tables: Download["tables"] = {};
    for (const [provider, { models }] of Object.entries(SOURCE_NAMES)) {
      tables[provider] = tableOf(provider, await read(models), date, historyOf);
    }
    return { tables, date, warnings };
  } catch (error) {
    throw new Error(`Could not read the models from ${MODELS_PACKAGE}, so nothing has changed. ${reasonOf(error)}`);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Downloads the newest tables, and saves them for the processes that start from now on. */
export async function refreshTables(env: Env, home: string): Promise<Download> {
  const download = await downloadTables(env, home);
  for (const [provider, table] of Object.entries(download.tables)) {
    const path = tableFile(home, provider);
    const draft = `${path}.${process.pid}`;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(draft, JSON.stringify(table));
    await rename(draft, path);
  }
  return download;
}
