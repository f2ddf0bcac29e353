import { Step, type StepDisplay } from "@troupe/protocol";
import * as z from "zod";

export const STEP_KINDS = ["agent", "draft", "accept", "sh", "ask"] as const;
export type StepKind = (typeof STEP_KINDS)[number];

const Display = z.object({ label: z.coerce.string().optional(), phase: z.coerce.string().optional() });
const Input = z.record(z.string(), z.unknown());
const HasId = z.object({ id: z.string() });

/** The step for arguments given by name, as both scripts and machines give them. */
export function stepOf(kind: StepKind, input: unknown): { step: Step; shown: StepDisplay } {
  // An option that is `null` was not given.
  const given = Object.fromEntries(Object.entries(Input.safeParse(input).data ?? {}).filter(([, one]) => one !== null));
  const draft = HasId.safeParse(given.draft).data?.id ?? given.draft;
  const { data: step, error } = Step.safeParse({ ...given, kind, draft, options: given });
  if (!error) return { step, shown: Display.parse(given) };
  throw new TypeError(
    `${kind}(): ${error.issues.map(({ path, message }) => `${String(path.at(-1))}: ${message}`).join("; ")}`,
  );
}
