import {
  CellError,
  checkColumns,
  columnsFor,
  fileTable,
  globFiles,
  planRows,
  type RowSpec,
  readTable,
} from "@troupe/batch";
import { loadProject, type Project, resolveModel } from "@troupe/project";
import { type ModelChoice, UsageError } from "@troupe/protocol";
import { configOf } from "../options.ts";
import { Models } from "../tree/models.ts";
import type { Opener } from "../tree/open.ts";
import { modeOf } from "../tree/tree.ts";
import type { BatchOptions, BatchRunOptions } from "./api.ts";
import { filesMatched, type Origin } from "./origin.ts";
import type { ProjectOf } from "./site.ts";

export function projectLoader({ env }: Opener, trust: boolean | undefined): ProjectOf {
  const projects = new Map<string, Promise<Project>>();
  return (workspace) => {
    const project = projects.get(workspace) ?? loadProject({ workspace, env, trust });
    projects.set(workspace, project);
    return project;
  };
}

interface Checking {
  opener: Opener;
  projectOf: ProjectOf;
  /** The rows will run here, so this machine needs their models' keys. */
  runsHere: boolean;
}

/** Reads the table and checks all of it. */
export async function rowsOf(options: BatchOptions, earlier: Origin, checking: Checking) {
  // Without the check that they failed, rows would count as successes, and be merged.
  const { file, glob: patterns, workspace = ".", prompt, verify = earlier.verify, repeat, model } = options;
  const project = await checking.projectOf(workspace);
  const glob = patterns && { patterns, files: filesMatched(earlier, patterns) ?? (await globFiles(patterns, project)) };
  const table = glob
    ? fileTable(glob.patterns.join(" "), project.root, glob.files)
    : await readTable(file ?? "", columnsFor({ prompt, verify }));
  const warning = glob ? undefined : checkColumns(table, { prompt, verify });
  const { models = repeat && model ? [model] : undefined } = options;
  const check = rowChecker(options, checking);
  const specs = await planRows(table, { workspace: project.root, prompt, verify, models, repeat, check });
  for (const spec of specs) {
    if (spec.mode) spec.mode = modeOf(await checking.projectOf(spec.workspace), spec.mode).slug;
  }
  const inRoot = table.rows.some(({ cells }) => !cells.get("workspace")?.trim());
  return { specs, warning, origin: { workspace: inRoot ? project.root : undefined, verify, glob } satisfies Origin };
}

/** Gives the function that finds all that would keep a row's task from starting. */
export function rowChecker(options: BatchRunOptions & Pick<BatchOptions, "models">, checking: Checking) {
  const { opener, projectOf, runsHere } = checking;
  const passed = new Set<string>();

  return async (row: RowSpec): Promise<void> => {
    const key = JSON.stringify([row.workspace, row.mode, row.model]);
    if (passed.has(key)) return;
    const project = await blaming("workspace", () => projectOf(row.workspace));
    const { settings } = project;
    const named = row.mode ?? options.mode ?? settings.mode ?? "code";
    const { slug: mode } = await blaming(row.mode && "mode", () => modeOf(project, named));
    const flags = { ...options, model: row.model ?? options.model };
    const limitsCost = (options.batchMaxCostUsd ?? configOf(options, project, {}).budget.maxCostUsd) !== undefined;
    await blaming(row.model && !options.models ? "model" : undefined, () => {
      const sources = { flags, env: opener.env, settings, providers: opener.providersFor(project) };
      const { provider, model } = resolveModel({ ...sources, mode });
      if (!runsHere && !(provider && model)) return;
      // Whether there is a key for it, only a worker can tell.
      const providers = runsHere
        ? sources.providers
        : { ...sources.providers, choose: (wanted: Partial<ModelChoice>) => ({ provider: "", model: "", ...wanted }) };
      const models = new Models({ ...sources, providers, needsPrice: limitsCost });
      models.forSummary({ model: models.forNewTree(mode) });
    });
    passed.add(key);
  };
}

/** A fault is the cell's if the row has one for it, and otherwise the options'. */
async function blaming<Result>(column: string | undefined, check: () => Result): Promise<Awaited<Result>> {
  try {
    return await check();
  } catch (error) {
    throw column && error instanceof UsageError ? new CellError(column, error.message) : error;
  }
}
