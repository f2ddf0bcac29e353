import { answerOf, HookEvent } from "@troupe/protocol";
import { perTurn, scratchDir, seeded } from "@troupe/testkit";
import fc from "fast-check";
import { expect, it } from "vitest";
import * as z from "zod";
import { scene, shell, write } from "./scene.ts";

/** Mostly one of the values that mean something, and otherwise any. */
const mostly = (...values: unknown[]) =>
  fc.oneof({ arbitrary: fc.constantFrom(...values), weight: 4 }, fc.jsonValue({ maxDepth: 1 }));
const someOf = (fields: Record<string, fc.Arbitrary<unknown>>) => fc.record(fields, { requiredKeys: [] });
const words = mostly("Because.", "", " \n", "😀".repeat(6000));

const forCall = someOf({
  permissionDecision: mostly("allow", "allow", "allow", "ask", "deny"),
  permissionDecisionReason: words,
  additionalContext: words,
  updatedInput: mostly({ command: "rm a.txt" }, { file_path: "b.txt" }, { file_path: "AGENTS.md" }, {}),
});
const json = someOf({
  continue: mostly(true, true, true, true, false),
  decision: mostly("approve", "approve", "approve", "block"),
  ...{ reason: words, stopReason: words, systemMessage: words },
  hookSpecificOutput: fc.oneof({ arbitrary: forCall, weight: 9 }, fc.jsonValue({ maxDepth: 1 })),
});
const noise = fc.oneof(fc.string({ unit: "binary" }), fc.json());
const stdout = fc.oneof(
  { arbitrary: json.map((value) => JSON.stringify(value)), weight: 6 },
  fc.tuple(json, fc.nat(200)).map(([value, length]) => JSON.stringify(value).slice(0, length).toWellFormed()),
  noise,
);
const exitCode = fc.oneof({ arbitrary: fc.constant(0), weight: 8 }, fc.constant(2), fc.nat(255));

const Text = z
  .string()
  .min(1)
  .max(10_000)
  .refine((text) => text.isWellFormed());
const Verdict = z
  .strictObject({
    ...{ objection: Text, stopReason: Text, permissionReason: Text, context: Text, message: Text },
    permission: z.enum(["allow", "ask"]),
    updatedInput: z.record(z.string(), z.unknown()),
  })
  .partial();

it("reads a verdict from whatever a hook prints, and lets only one that succeeded allow or change a call", () => {
  const exits = fc.oneof(exitCode, fc.constantFrom("timeout", "aborted"));
  const result = fc.record({ exit: exits, output: stdout, stderr: noise });
  const property = fc.property(fc.constantFrom(...HookEvent.options), result, (event, given) => {
    const { permission, permissionReason: _, updatedInput, ...rest } = Verdict.parse(answerOf(event, given));
    if (event !== "PreToolUse") expect([permission, updatedInput]).toEqual([undefined, undefined]);
    else if (![0, 1, 2].includes(given.exit)) expect(permission).toBe("ask");
    if (given.exit !== 0) expect([permission === "allow", updatedInput]).toEqual([false, undefined]);
    if (given.exit !== 0 && given.exit !== 2) expect(rest).toEqual({});
    if (given.exit === 2 && event === "PreToolUse") expect(rest.objection).toBeDefined();
  });
  fc.assert(property, seeded(1, 500));
});

it("keeps a hook's denial, whatever stands beside it and however it is laid out", () => {
  const denial = fc.oneof(
    json.map((rest) => ({ ...rest, decision: "block" })),
    fc
      .tuple(json, forCall)
      .map(([rest, own]) => ({ ...rest, hookSpecificOutput: { ...own, permissionDecision: "deny" } })),
  );
  const property = fc.property(
    denial,
    fc.constantFrom("", "\ufeff", "\n "),
    fc.constantFrom("\n", "\r\n"),
    (value, lead, eol) => {
      const output = `${lead}${JSON.stringify(value, null, 2)}\n`.replaceAll("\n", eol);
      expect(answerOf("PreToolUse", { exit: 0, output }).objection).toBeDefined();
    },
  );
  fc.assert(property, seeded(1, 200));
});

it("lets no hook's output beat a rule, a person's refusal or another hook's objection", async () => {
  const allowing = (more = {}) => ({
    exit: 0,
    output: JSON.stringify({ hookSpecificOutput: { permissionDecision: "allow", ...more } }),
  });
  const results = fc.array(fc.record({ exit: exitCode, output: stdout }), { minLength: 1, maxLength: 2 });
  const property = fc.asyncProperty(results, fc.boolean(), async (printed, yes) => {
    const folder = scratchDir(Object.fromEntries(printed.map(({ output }, n) => [n, output])));
    const hooks = printed.map(({ exit }, n) => ({ type: "command", command: `cat ${folder}/${n}; exit ${exit}` }));
    const calls = [
      shell("rm a.txt"),
      write("b.txt", "X"),
      write("AGENTS.md", "X"),
      shell("touch ran"),
      write("c.txt", "X"),
    ];
    const s = await scene(perTurn(...calls), {
      files: { ".rooignore": "b.txt\n" },
      settings: { hooks: { PreToolUse: [{ hooks }] } },
    });
    const options = { yes, denyCommands: ["rm"] };
    let summary = await s.run(options);
    const refused: string[] = [];
    for (; summary.waiting.length > 0; summary = await s.resume(options)) {
      for (const { taskId, callId } of summary.waiting) {
        await s.runtime.send({ type: "decide", taskId, callId, decision: { type: "deny" } });
        refused.push(callId);
      }
    }
    await s.runtime.close();

    const verdicts = printed.map((result) => answerOf("PreToolUse", result));
    expect([s.read("a.txt"), s.read("b.txt"), s.has("AGENTS.md")]).toEqual(["AAA\n", "BBB\n", false]);
    const settled = s.events.filter(({ type, callId }) => type === "call.settled" && refused.includes(callId));
    expect(settled.map(({ outcome }) => outcome.status)).toEqual(refused.map(() => "denied"));
    if (verdicts.some(({ objection, stopReason, permission }) => objection || stopReason || permission === "ask")) {
      expect([s.has("ran"), s.has("c.txt")]).toEqual([false, false]);
    } else if (verdicts.every(({ updatedInput }) => !updatedInput)) {
      const isAllowed = yes || verdicts.some(({ permission }) => permission === "allow");
      expect([s.has("ran"), s.has("c.txt")]).toEqual([isAllowed, isAllowed]);
    }
    // A task also fails once too many of its calls in a row have gone wrong.
    if (summary.status !== "completed") expect(summary.error).toMatch(/hook stopped the task|in a row/);
  });
  const examples: [{ exit: number; output: string }[], boolean][] = [
    [[allowing({ updatedInput: { command: "rm a.txt", file_path: "b.txt" } })], false],
  ];
  await fc.assert(property, { ...seeded(1, 4), examples, endOnFailure: true });
});
