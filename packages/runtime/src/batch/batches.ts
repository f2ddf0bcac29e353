import { mkdir } from "node:fs/promises";
import { hostname } from "node:os";
import { resolve } from "node:path";
import { type Head, Ledger, Row, type Terms } from "@troupe/batch";
import { messageOf, UsageError } from "@troupe/protocol";
import { openStore } from "@troupe/workspace";
import { newId } from "../tree/open.ts";
import type { Batches, BatchOptions, BatchRun, BatchRunOptions } from "./api.ts";
import { type Commission, coordinate } from "./coordinate.ts";
import { localSite } from "./local-site.ts";
import {
  defaultTerms,
  hasTrials,
  parseBatch,
  parsePage,
  parseRetry,
  refuseApplyingTrials,
  runOptionsOf,
  termsOver,
} from "./options.ts";
import { keepOrigin, type Origin, originOf, refuseOtherWorkspace } from "./origin.ts";
import { asItStands, currentSummary, isLive, lockBatch, patchOf, report, summaryOf } from "./records.ts";
import { removeBatch } from "./remove.ts";
import { type Engine, ownerOf } from "./site.ts";
import { projectLoader, rowChecker, rowsOf } from "./table.ts";

export function openBatches(engine: Engine, site = localSite(engine)): Batches & { close(): Promise<void> } {
  const { opener } = engine;
  const { home, random, clock } = opener.commons;
  const runs = new Set<Promise<BatchRun>>();
  const ledgerOf = (id: string) => new Ledger(site.store, id);

  async function basesFor(
    id: string,
    { specs = [], projectOf }: Pick<Commission, "specs" | "projectOf">,
    bases: Head["bases"] = {},
  ) {
    const taken = { ...bases };
    const owner = ownerOf(id);
    for (const workspace of new Set(specs.map((spec) => spec.workspace))) {
      if (taken[workspace]) continue;
      const store = openStore({ home, workspace, env: opener.env });
      const whole = await store.snapshot(workspace, { owner });
      // Left out of the base itself, so that no row's patch or merge takes a hidden file for deleted.
      const ignore = site.remote ? (await projectOf?.(workspace))?.ignore : undefined;
      taken[workspace] = ignore ? await store.withoutHidden(whole, { owner, workspace, ignore }) : whole;
    }
    return taken;
  }

  async function begin(
    id: string,
    terms: Terms,
    more: Pick<Commission, "specs" | "warning" | "projectOf" | "detach">,
    origin?: Origin,
  ) {
    if (more.detach && !site.remote) throw new UsageError("--detach needs --redis: only workers go on without you.");
    if (more.detach && terms.apply) {
      throw new UsageError(`--apply cannot go with --detach. Later, run: troupe batch retry ${id} --apply`);
    }
    const ledger = ledgerOf(id);
    const lock = await lockBatch(site, id);
    try {
      const earlier = await ledger.find();
      const bases = await basesFor(id, more, earlier?.bases);
      await mkdir(terms.out, { recursive: true, mode: 0o700 }).catch((error) => {
        throw new UsageError(`Cannot use ${terms.out} for the results: ${messageOf(error)}`);
      });
      const createdAt = earlier?.createdAt ?? clock.now();
      await ledger.note({ createdAt, terms, bases, partial: more.specs && true, stop: undefined, error: undefined });
      if (origin) await keepOrigin(ledger, origin);
      await site.store.replace(id, "ended", []);
      const [head, summary] = await Promise.all([ledger.head(), summaryOf(ledger, true)]);
      return coordinate({ ...more, opener, site, ledger, lock, head, summary });
    } catch (error) {
      await lock.release().catch(() => {});
      throw error;
    }
  }

  async function start(input: BatchOptions): Promise<BatchRun> {
    const options = parseBatch(input);
    const { id = newId(random), file, glob = [], prompt, verify, models, repeat, detach = false, ...rest } = options;
    const projectOf = projectLoader(opener, options.trust);
    const earlier = await originOf(ledgerOf(id));
    const { specs, origin, warning } = await rowsOf(options, earlier, { opener, projectOf, runsHere: !site.remote });
    refuseOtherWorkspace(id, earlier, origin);
    // As with a task, a forgotten flag must not make a batch less safe.
    const { sandbox, denyCommands } = (await ledgerOf(id).find())?.terms.run ?? {};
    const terms = termsOver(
      { ...defaultTerms(home, id, file ?? glob.join(" ")), trials: hasTrials(options), run: { sandbox, denyCommands } },
      rest,
    );
    return begin(id, terms, { specs, warning, projectOf, detach }, origin);
  }

  async function retry(id: string, input: BatchRunOptions = {}): Promise<BatchRun> {
    const { detach = false, ...options } = parseRetry(input);
    const { terms: earlier, partial } = await ledgerOf(id).head();
    if (partial) throw new UsageError(`Not all of ${earlier.source} is stored yet. Run the batch ${id} from it again.`);
    const here = !site.remote || earlier.host === hostname();
    if (!here && options.apply) throw new UsageError(`--apply works only on ${earlier.host}, which has the workspace.`);
    const { out } = here ? earlier : defaultTerms(home, id, earlier.source);
    const terms = termsOver({ ...earlier, out, apply: earlier.apply && here && !detach }, options);
    refuseApplyingTrials(terms);
    const projectOf = here ? projectLoader(opener, runOptionsOf(terms).trust) : undefined;
    if (projectOf && !site.remote) {
      const { batchMaxCostUsd } = terms;
      const check = rowChecker({ ...runOptionsOf(terms), batchMaxCostUsd }, { opener, projectOf, runsHere: true });
      for await (const row of ledgerOf(id))
        await check(row).catch((error) => Promise.reject(new UsageError(error.message)));
    }
    return begin(id, terms, { specs: undefined, projectOf, detach });
  }

  function tracked(run: Promise<BatchRun>): Promise<BatchRun> {
    runs.add(run);
    void Promise.allSettled([run.then(({ result }) => result)]).then(() => runs.delete(run));
    return run;
  }

  return {
    start: (options) => tracked(start(options)),
    retry: (id, options) => tracked(retry(id, options)),

    async preview(input, onWarning) {
      const options = parseBatch(input);
      const earlier = options.id === undefined ? {} : await originOf(ledgerOf(options.id));
      const checking = { opener, projectOf: projectLoader(opener, options.trust), runsHere: false };
      const { specs, warning } = await rowsOf(options, earlier, checking);
      if (warning) onWarning?.(warning);
      return specs;
    },

    async cancel(id) {
      await ledgerOf(id).head();
      if (!(await isLive(site, id))) throw new UsageError(`There is nothing to cancel: ${id} is not running.`);
      await ledgerOf(id).stop({ status: "interrupted" });
      await site.withdraw(id);
    },

    async list() {
      const summaries = await Promise.all((await site.store.ids()).map((id) => currentSummary(site, id)));
      return summaries.sort((a, b) => b.createdAt - a.createdAt);
    },

    async status(id, page = {}) {
      const { offset, limit } = parsePage(page);
      const summary = await currentSummary(site, id);
      const [rows, moves] = await Promise.all([ledgerOf(id).rows("order", offset, limit), ledgerOf(id).moves()]);
      return { ...summary, rows: rows.map((row) => Row.parse(asItStands(row, summary))), moves };
    },

    async patch(id, rowId) {
      const [, row] = await Promise.all([ledgerOf(id).head(), ledgerOf(id).row(rowId)]);
      if (!row) throw new UsageError(`The batch ${id} has no row ${JSON.stringify(rowId)}.`);
      return patchOf(site, row);
    },

    report: async (id, out) => report(site, await currentSummary(site, id), resolve(out)),
    remove: (id) => removeBatch(opener, site, id),
    fleet: async () => site.fleet?.(),

    async close() {
      const stop = (run: BatchRun) => {
        run.interrupt();
        return run.result;
      };
      await Promise.allSettled([...runs].map((run) => run.then(stop)));
      await site.close();
    },
  };
}
