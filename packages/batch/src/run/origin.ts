import { isDeepStrictEqual } from "node:util";
import { JsonSchema } from "@troupe/protocol";
import * as z from "zod";
import type { Ledger } from "../ledger.ts";

const NAME = "origin";

/** What a batch's rows were made from, beside its table. The next run with its id has to fit. */
const Origin = z.object({
  /** That of the rows that name none, if there are any. */
  workspace: z.string().optional(),
  verify: z.string().optional(),
  schema: JsonSchema.optional(),
  glob: z.object({ patterns: z.array(z.string()), files: z.array(z.string()) }).optional(),
});
export type Origin = z.infer<typeof Origin>;

export const originOf = async (ledger: Ledger): Promise<Origin> => Origin.parse((await ledger.attachment(NAME)) ?? {});

export const keepOrigin = (ledger: Ledger, origin: Origin): Promise<void> => ledger.attach(NAME, origin);

/** Rows work on the first run's snapshot, so files that have come or gone since, as by `--apply`, do not count. */
export const filesMatched = ({ glob }: Origin, patterns: readonly string[]): string[] | undefined =>
  isDeepStrictEqual(glob?.patterns, patterns) ? glob?.files : undefined;
