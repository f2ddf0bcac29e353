import type { SharedServices } from "@troupe/engine";
import { checkedSchema, Models, modeOf, openRepositoryOf, resolveConfig } from "@troupe/engine";
import { loadProject, type Project, resolveModel } from "@troupe/project";
import { type ModelChoice, UsageError } from "@troupe/protocol";
import { committedFiles } from "@troupe/workspace";
import type { BatchOptions, BatchRunOptions } from "../api.ts";
import type { ProjectLoader } from "../backend.ts";
import { checkColumns } from "../columns.ts";
import { CellError, columnsFor, planRows } from "../plan.ts";
import type { RowSpec } from "../row.ts";
import { readTable } from "../table/file.ts";
import { fileTable, globFiles } from "../table/glob.ts";
import { filesMatched, type Origin } from "./origin.ts";

export function createProjectLoader({ env }: SharedServices, trust: boolean | undefined): ProjectLoader {
  const projects = new Map<string, Promise<Project>>();
  return (workspace) => {
    const project = projects.get(workspace) ?? loadProject({ workspace, env, trust });
    projects.set(workspace, project);
    return project;
  };
}

interface Checking {
  services: SharedServices;
  loadWorkspaceProject: ProjectLoader;
  /** The rows will run here, so this machine needs their models' keys. */
  runsHere: boolean;
}

/** Reads the table and checks all of it. */
export async function loadRows(options: BatchOptions, earlier: Origin, checking: Checking) {
  // Without the check that they failed, rows would count as successes, and be merged.
  const { file, glob: patterns, workspace = ".", prompt, verify = earlier.verify, branch, repeat, model } = options;
  const schema = await checkedSchema(options.schema ?? earlier.schema);
  const project = await checking.loadWorkspaceProject(workspace);
  const known = patterns && filesMatched(earlier, patterns);
  const found = patterns && !known ? await matchFiles(patterns, project, branch, checking) : undefined;
  const glob = patterns && { patterns, files: known ?? found?.files ?? [] };
  const table = glob
    ? fileTable(glob.patterns.join(" "), project.root, glob.files)
    : await readTable(file ?? "", columnsFor({ prompt, verify }));
  const warning = glob ? found?.warning : checkColumns(table, { prompt, verify, branch });
  const { models = repeat && model ? [model] : undefined } = options;
  const check = createRowChecker(options, checking);
  const specs = await planRows(table, { workspace: project.root, prompt, verify, branch, models, repeat, check });
  for (const spec of specs) {
    if (schema) spec.schema = schema;
    if (spec.mode) spec.mode = modeOf(await checking.loadWorkspaceProject(spec.workspace), spec.mode).slug;
  }
  const inRoot = table.rows.some(({ cells }) => !cells.get("workspace")?.trim());
  return {
    specs,
    warning,
    origin: { workspace: inRoot ? project.root : undefined, verify, schema, glob } satisfies Origin,
  };
}

/** Rows that are for branches work on `HEAD`, where a file that is not committed would be missing. */
async function matchFiles(patterns: string[], project: Project, branch: string | undefined, { services }: Checking) {
  const matched = await globFiles(patterns, project);
  if (branch === undefined) return { files: matched };
  const committed = await committedFiles(await openRepositoryOf(services, project.root));
  const files = matched.filter((file) => committed.has(file));
  const example = matched.find((file) => !committed.has(file));
  if (example === undefined) return { files };
  const warning = `With --branch only committed files get a row. Left out: ${matched.length - files.length}, such as ${example}.`;
  if (files.length === 0) throw new UsageError(warning);
  return { files, warning };
}

/** Gives the function that finds all that would keep a row's task from starting. */
export function createRowChecker(options: BatchRunOptions & Pick<BatchOptions, "models">, checking: Checking) {
  const { services, loadWorkspaceProject, runsHere } = checking;
  const passed = new Set<string>();

  return async (row: RowSpec): Promise<void> => {
    const key = JSON.stringify([row.workspace, row.mode, row.model]);
    if (passed.has(key)) return;
    const project = await blaming("workspace", () => loadWorkspaceProject(row.workspace));
    const { settings } = project;
    const named = row.mode ?? options.mode ?? settings.mode ?? "code";
    const { slug: mode } = await blaming(row.mode && "mode", () => modeOf(project, named));
    const flags = { ...options, model: row.model ?? options.model };
    const limitsCost = (options.batchMaxCostUsd ?? resolveConfig(options, project, {}).budget.maxCostUsd) !== undefined;
    await blaming(row.model && !options.models ? "model" : undefined, () => {
      const sources = { flags, env: services.env, settings, providers: services.providersFor(project) };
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
