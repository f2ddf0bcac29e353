import { mkdir } from "node:fs/promises";
import { hostname } from "node:os";
import { resolve } from "node:path";
import type { Engine } from "@troupe/engine";
import { isRefined, newId, refuseMissingBranch, snapshotHead } from "@troupe/engine";
import { FORMAT_VERSION, messageOf, UsageError } from "@troupe/protocol";
import { openStore } from "@troupe/workspace";
import { ZodType } from "zod";
import { continueRow, findOpenRow } from "./answered.ts";
import type { ApplyOptions, Batches, BatchOptions, BatchRun, BatchRunOptions, RowChoice } from "./api.ts";
import type { BatchBackend } from "./backend.ts";
import { ownerOf } from "./backend.ts";
import {
  chooseToApply,
  chooseToCancel,
  chooseToContinue,
  chooseToRetry,
  chooseToUndo,
  doneApartFrom,
} from "./choose.ts";
import { Ledger } from "./ledger.ts";
import { LISTENING } from "./local-runner.ts";
import {
  defaultConfig,
  hasTrials,
  overrideConfig,
  parseApply,
  parseBatch,
  parseChoice,
  parsePage,
  parseRetry,
  refuseApplyingTrials,
  runOptionsOf,
} from "./options.ts";
import { pageOf } from "./page.ts";
import type { BatchConfig, BatchRecord } from "./record.ts";
import { currentSummary, isLive, lockBatch, patchOf, report, reportPage, runningError, summaryOf } from "./records.ts";
import { removeBatch } from "./remove.ts";
import type { StoredRow } from "./row.ts";
import { createProjectLoader, createRowChecker, loadRows } from "./run/check-table.ts";
import type { BatchContext } from "./run/context.ts";
import { coordinate } from "./run/coordinate.ts";
import { finishApply } from "./run/deliver-rows.ts";
import { followWorkspace } from "./run/moved.ts";
import { keepOrigin, type Origin, originOf } from "./run/origin.ts";
import { checkRowBranches, isShipping } from "./run/ship.ts";
import { upgradeRows } from "./upgrade.ts";

const NOT_ENDED = { stop: undefined, error: undefined, ranToEnd: undefined };

interface Beginning
  extends Pick<BatchContext, "action" | "specs" | "warning" | "loadWorkspaceProject" | "detach" | "startsOnly"> {
  asksToApply?: boolean;
  /** Gives the rows that the run is about, unless it is about all. */
  choose?(ledger: Ledger): Promise<Set<string>>;
}

export function openBatches(engine: Engine, backend: BatchBackend): Batches & { close(): Promise<void> } {
  const { services } = engine;
  const { home, random, clock } = services;
  const runs = new Set<Promise<BatchRun>>();
  /** By batch. A type's refinements are code, so no ledger can hold them. */
  const resultTypes = new Map<string, ZodType>();
  const ledgerOf = (id: string) => new Ledger(backend.store, id);

  async function basesFor(
    id: string,
    { specs = [], loadWorkspaceProject }: Pick<BatchContext, "specs" | "loadWorkspaceProject">,
    { branch }: BatchConfig,
    earlier: BatchRecord | undefined,
  ) {
    const [taken, starts] = [{ ...earlier?.bases }, { ...earlier?.starts }];
    const owner = ownerOf(id);
    for (const workspace of new Set(specs.map((spec) => spec.workspace))) {
      const store = openStore({ home, workspace, env: services.env });
      const known = taken[workspace];
      if (known) {
        // If the store has lost it, a snapshot of the same files writes it again.
        if (!(await store.has(known))) await store.snapshot(workspace, { owner });
        continue;
      }
      const head = branch === undefined ? undefined : await snapshotHead(services, workspace, owner);
      if (head) starts[workspace] = head.start;
      const whole = head?.base ?? (await store.snapshot(workspace, { owner }));
      // Left out of the base itself, so that no row's patch or merge takes a hidden file for deleted.
      const ignore = backend.remote ? (await loadWorkspaceProject?.(workspace))?.ignore : undefined;
      taken[workspace] = ignore ? await store.withoutHidden(whole, { owner, workspace, ignore }) : whole;
    }
    return { bases: taken, starts };
  }

  async function branchesOf(workspaces: string[]) {
    const branches: Record<string, string> = {};
    for (const workspace of workspaces) {
      const branch = await openStore({ home, workspace, env: services.env }).currentBranch(workspace);
      if (branch) branches[workspace] = branch;
    }
    return branches;
  }

  async function begin(id: string, config: BatchConfig, { asksToApply, choose, ...more }: Beginning, origin?: Origin) {
    if (more.detach && !backend.remote) throw new UsageError("--detach needs --redis: only workers go on without you.");
    if (more.detach && config.apply) {
      throw new UsageError(`--apply cannot go with --detach. Later, run: troupe batch retry ${id} --apply`);
    }
    refuseMissingBranch(config);
    const ledger = ledgerOf(id);
    const lock = await lockBatch(backend, id);
    try {
      // A runner that was killed has left its mark.
      if (await ledger.attachment(LISTENING)) await ledger.attach(LISTENING, undefined);
      if (origin) await followWorkspace(services, ledger, origin);
      await upgradeRows(ledger, backend.journal);
      const earlier = await ledger.find();
      // The queue holds one run's rows, and those of a detached run would lose their places.
      if (choose && (await backend.isBusy(id))) throw runningError(id);
      if (earlier?.landing && more.loadWorkspaceProject) await finishApply({ ledger, services }, earlier.landing);
      const chosen = await choose?.(ledger);
      const doneBefore = more.startsOnly && (await doneApartFrom(ledger, more.startsOnly));
      if (isShipping({ ...more, config })) {
        const rows = more.specs ?? [...(await ledger.outlines()).values()].filter(({ id }) => !doneBefore?.has(id));
        await checkRowBranches(services, rows, config, earlier?.starts);
      }
      const { bases, starts } = await basesFor(id, more, config, earlier);
      await mkdir(config.out, { recursive: true, mode: 0o700 }).catch((error) => {
        throw new UsageError(`Cannot use ${config.out} for the results: ${messageOf(error)}`);
      });
      const createdAt = earlier?.createdAt ?? clock.now();
      await ledger.note({
        format: FORMAT_VERSION,
        createdAt,
        config,
        bases,
        starts,
        partial: more.specs && true,
        ...NOT_ENDED,
      });
      if (asksToApply) await ledger.note({ branches: await branchesOf(Object.keys(bases)) });
      if (origin) await keepOrigin(ledger, origin);
      for (const list of ["ended", "cancelled", "woken"] as const) await backend.store.replace(id, list, []);
      const [record, summary] = await Promise.all([ledger.record(), summaryOf(ledger, true)]);
      return coordinate({
        ...more,
        resultType: resultTypes.get(id),
        chosen,
        doneBefore,
        services,
        backend,
        ledger,
        lock,
        record,
        summary,
      });
    } catch (error) {
      await lock.release().catch(() => {});
      throw error;
    }
  }

  async function start(input: BatchOptions): Promise<BatchRun> {
    const options = parseBatch(input);
    const {
      id = newId(random),
      file,
      glob = [],
      prompt,
      verify,
      branch,
      schema,
      models,
      repeat,
      detach = false,
      ...rest
    } = options;
    const loadWorkspaceProject = createProjectLoader(services, options.trust);
    const earlier = await originOf(ledgerOf(id));
    const { specs, origin, warning } = await loadRows(options, earlier, {
      services,
      loadWorkspaceProject,
      runsHere: !backend.remote,
    });
    if (backend.remote && isRefined(origin.schema)) {
      throw new UsageError("Workers cannot check a zod type's refinements. Leave them out, or run the batch here.");
    }
    if (schema instanceof ZodType) resultTypes.set(id, schema);
    // As with a task, a forgotten flag must not make a batch less safe.
    const { sandbox, denyCommands } = (await ledgerOf(id).find())?.config.run ?? {};
    const config = overrideConfig(
      {
        ...defaultConfig(home, id, file ?? glob.join(" ")),
        trials: hasTrials(options),
        branch,
        run: { sandbox, denyCommands },
      },
      rest,
    );
    return begin(
      id,
      config,
      { action: "run", specs, warning, loadWorkspaceProject, detach, asksToApply: config.apply },
      origin,
    );
  }

  /** `here` tells whether this machine has the batch's workspaces. */
  async function storedConfig(id: string) {
    const { config: earlier, partial } = await ledgerOf(id).record();
    if (partial) throw new UsageError(`Not all of ${earlier.source} is stored yet. Run the batch ${id} from it again.`);
    return { earlier, here: !backend.remote || earlier.host === hostname() };
  }

  async function retry(
    id: string,
    input: BatchRunOptions & RowChoice = {},
    startsOnly?: Set<string>,
  ): Promise<BatchRun> {
    const { detach = false, only, except, ...options } = parseRetry(input);
    const { earlier, here } = await storedConfig(id);
    if (!here && options.apply) throw new UsageError(`--apply works only on ${earlier.host}, which has the workspace.`);
    const { out } = here ? earlier : defaultConfig(home, id, earlier.source);
    const config = overrideConfig({ ...earlier, out, apply: earlier.apply && here && !detach }, options);
    refuseApplyingTrials(config);
    const loadWorkspaceProject = here ? createProjectLoader(services, runOptionsOf(config).trust) : undefined;
    if (loadWorkspaceProject && !backend.remote) {
      const { batchMaxCostUsd } = config;
      const check = createRowChecker(
        { ...runOptionsOf(config), batchMaxCostUsd },
        { services, loadWorkspaceProject, runsHere: true },
      );
      for await (const row of ledgerOf(id))
        await check(row).catch((error) => Promise.reject(new UsageError(error.message)));
    }
    const choose = only || except ? (ledger: Ledger) => chooseToRetry(ledger, { only, except }) : undefined;
    const run = { action: "run", specs: undefined, loadWorkspaceProject, detach, startsOnly } as const;
    return begin(id, config, { ...run, choose, asksToApply: options.apply });
  }

  async function changeWorkspace(action: "apply" | "undo", id: string, { only, except, ...options }: ApplyOptions) {
    const { earlier, here } = await storedConfig(id);
    if (!here) throw new UsageError(`"batch ${action}" works only on ${earlier.host}, which has the workspace.`);
    // The user now chooses what is merged, and a later retry must not merge the rest.
    const config = overrideConfig({ ...earlier, apply: false }, options);
    const loadWorkspaceProject = createProjectLoader(services, runOptionsOf(config).trust);
    const choose = (ledger: Ledger) => (action === "apply" ? chooseToApply : chooseToUndo)(ledger, { only, except });
    const run = { action, specs: undefined, loadWorkspaceProject, detach: false };
    return begin(id, config, { ...run, choose, asksToApply: true });
  }

  async function runAnswered(id: string, row: StoredRow): Promise<BatchRun> {
    const { earlier, here } = await storedConfig(id);
    if (row.onto !== undefined && !earlier.apply) return changeWorkspace("apply", id, { only: [row.id] });
    // A run here would drop the wish to apply, and could make no branch.
    if (!here && (earlier.apply || earlier.branch !== undefined)) {
      throw new UsageError(`The batch delivers its work on ${earlier.host}. There, run: troupe batch retry ${id}`);
    }
    return retry(id, {}, await chooseToContinue(ledgerOf(id), row.id));
  }

  function tracked(run: Promise<BatchRun>): Promise<BatchRun> {
    runs.add(run);
    void Promise.allSettled([run.then(({ result }) => result)]).then(() => runs.delete(run));
    return run;
  }

  return {
    start: (options) => tracked(start(options)),
    retry: (id, options) => tracked(retry(id, options)),
    apply: async (id, options = {}) => tracked(changeWorkspace("apply", id, parseApply(options))),
    undo: async (id, rows = {}) => tracked(changeWorkspace("undo", id, parseChoice(rows))),
    findRow: (taskId) => findOpenRow(backend, taskId),
    continueRow: (ref) => continueRow(backend, ref, (row) => tracked(runAnswered(ref.batchId, row))),

    async preview(input, onWarning) {
      const options = parseBatch(input);
      const earlier = options.id === undefined ? {} : await originOf(ledgerOf(options.id));
      const checking = {
        services,
        loadWorkspaceProject: createProjectLoader(services, options.trust),
        runsHere: false,
      };
      const { specs, warning } = await loadRows(options, earlier, checking);
      if (warning) onWarning?.(warning);
      return specs;
    },

    async cancel(id, rows = {}) {
      const [ledger, choice] = [ledgerOf(id), parseChoice(rows)];
      await ledger.record();
      if (!(await isLive(backend, id))) throw new UsageError(`There is nothing to cancel: ${id} is not running.`);
      if (choice.only || choice.except) {
        for (const rowId of await chooseToCancel(ledger, choice)) await ledger.cancelRow(rowId);
      } else {
        await ledger.stop({ status: "interrupted" });
        await backend.withdraw(id);
      }
    },

    async list() {
      const summaries = await Promise.all((await backend.store.ids()).map((id) => currentSummary(backend, id)));
      return summaries.sort((a, b) => b.createdAt - a.createdAt);
    },

    async status(id, page = {}) {
      const [ledger, filter, summary] = [ledgerOf(id), parsePage(page), await currentSummary(backend, id)];
      const [found, moves] = await Promise.all([pageOf(ledger, summary, filter), ledger.moves()]);
      return { ...summary, ...found, moves };
    },

    async patch(id, rowId) {
      const [, row] = await Promise.all([ledgerOf(id).record(), ledgerOf(id).row(rowId)]);
      if (!row) throw new UsageError(`The batch ${id} has no row ${JSON.stringify(rowId)}.`);
      return patchOf(backend, row);
    },

    report: async (id, out) => report(services, backend, await currentSummary(backend, id), resolve(out)),
    reportPage: async (id) => reportPage(services, backend, await currentSummary(backend, id)),
    remove: (id, options) => removeBatch(services, backend, id, options),
    fleet: async () => backend.fleet?.(),

    async close() {
      const stop = (run: BatchRun) => {
        run.interrupt();
        return run.result;
      };
      await Promise.allSettled([...runs].map((run) => run.then(stop)));
      await backend.close();
    },
  };
}
