import { isDeepStrictEqual } from "node:util";
import { hookNotice } from "@troupe/context";
import {
  type Call,
  callOf,
  type Hook,
  type HookAnswer,
  type HookEvent,
  type Outcome,
  type Plan,
  type PlannedWrite,
  type TaskState,
} from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";
import { hooksFor, objectionIn, runHooks } from "./run-hooks.ts";
import { fitsRule, ruleFor } from "./tool-rules.ts";
import { argumentsFrom, type ToolUse, usesOf } from "./tool-uses.ts";

type WatchedUse = ToolUse & { hooks: Hook[] };

/** The call's uses, each with the hooks that want to see it. None if no hook does. */
async function watchedUses(
  run: RunContext,
  task: TaskState,
  event: HookEvent,
  call: Call,
  writes?: readonly PlannedWrite[],
) {
  if (hooksFor(run, task, event).length === 0) return [];
  const folder = run.folders.of(task.id);
  const uses: WatchedUse[] = [];
  for (const use of usesOf(run, task, call, writes)) {
    const hooks = hooksFor(run, task, event, use.names);
    const fits = await Promise.all(hooks.map(({ only }) => !only || fitsRule(only, use, folder)));
    uses.push({ ...use, hooks: hooks.filter((_, index) => fits[index]) });
  }
  return uses.some(({ hooks }) => hooks.length > 0) ? uses : [];
}

async function answersByUse(
  run: RunContext,
  task: TaskState,
  call: Call,
  uses: readonly WatchedUse[],
  more?: (use: ToolUse) => object,
) {
  const answers: HookAnswer[][] = [];
  for (const [index, use] of uses.entries()) {
    const input = { tool_name: use.names[0], tool_input: use.input, tool_use_id: call.id, ...more?.(use) };
    answers.push(await runHooks(run, task, use.hooks, `${call.id} ${index}`, input));
  }
  return answers;
}

const blocked = (reason: string): Plan => ({
  step: "refuse",
  outcome: { status: "denied", text: `A hook blocked this call:\n${reason}` },
});

const refusalIn = (answers: readonly HookAnswer[]) =>
  objectionIn(answers) ?? answers.find(({ stopReason }) => stopReason)?.stopReason;

const writesOf = (plan: Plan) => (plan.step === "run" ? plan.writes : undefined);

/** Why a person must see the call whatever is allowed, if a hook or an `ask` rule says so. */
async function reasonToAsk(run: RunContext, task: TaskState, call: Call, plan: Plan, answers: readonly HookAnswer[]) {
  const asking = answers.find(({ permission }) => permission === "ask");
  if (asking) return `A hook asks first. ${asking.permissionReason ?? ""}`.trim();
  const { askRules } = run.project;
  if (askRules.length === 0) return undefined;
  const folder = run.folders.of(task.id);
  const rule = await ruleFor(askRules, usesOf(run, task, call, writesOf(plan)), folder);
  return rule && `The rule ${rule} asks first.`;
}

/** It offers no way to allow the call's like, since those would ask again. */
function withApproval(plan: Plan, reason: string | undefined): Plan {
  if (!reason || (plan.step !== "run" && plan.step !== "delegate")) return plan;
  const { why, diff, host } = plan.approval ?? {};
  return {
    ...plan,
    approval: {
      reason: "approval",
      why: why ? `${reason}\n${why}` : reason,
      ...(diff && { diff }),
      ...(host && { host }),
    },
  };
}

/** For a command that a workflow's agent is to be verified with, which hooks can block or ask about, but not change. */
export async function screenCommand(run: RunContext, task: TaskState, call: Call, plan: Plan): Promise<Plan> {
  if (plan.step !== "run") return plan;
  const answers = (await answersByUse(run, task, call, await watchedUses(run, task, "PreToolUse", call))).flat();
  const refusal = refusalIn(answers);
  if (refusal !== undefined) return blocked(refusal);
  const reason = await reasonToAsk(run, task, call, plan, answers);
  if (reason && !callOf(task, call.id)?.hooked) {
    run.log.record({ type: "call.hooked", taskId: task.id, callId: call.id, permission: "ask" });
  }
  return withApproval(plan, reason);
}

/**
 * The plan of a call that the rules let through, once the `PreToolUse` hooks and the `ask` rules have had their say.
 * What hooks allow or change is planned again, so the rules always have the last word.
 */
export async function planWithHooks(
  run: RunContext,
  task: TaskState,
  call: Call,
  plan: Plan,
  steps: { isRecorded(): Promise<boolean>; planAgain(): Promise<Plan> },
): Promise<Plan> {
  if (plan.step === "refuse" || plan.step === "complete") return plan;
  const uses = await watchedUses(run, task, "PreToolUse", call, writesOf(plan));
  if (uses.length === 0 && !(await reasonToAsk(run, task, call, plan, []))) return plan;
  if (!(await steps.isRecorded())) return blocked("Its reply was given up.");
  const byUse = await answersByUse(run, task, call, uses);
  const answers = byUse.flat();
  const refusal = refusalIn(answers);
  if (refusal !== undefined) return blocked(refusal);
  if (run.stops.kindFor(task.id)) return plan;

  const changed = byUse.flatMap((ofUse, index) =>
    ofUse.flatMap(({ updatedInput: input }) =>
      input ? { input, isNew: !isDeepStrictEqual(input, uses[index]?.input) } : [],
    ),
  );
  const update = changed.findLast(({ isNew }) => isNew);
  const args = update ? argumentsFrom(call, update.input) : callOf(task, call.id)?.hooked?.args;
  if (update && !args)
    return blocked(`It changed the call's input, which for ${call.name} cannot be done. Use another editing tool.`);
  const asking = await reasonToAsk(run, task, { ...call, args: args ?? call.args }, plan, answers);
  const isAllowed = uses.length > 0 && byUse.every((ofUse) => ofUse.some(({ permission }) => permission === "allow"));
  const permission = asking ? "ask" : isAllowed ? "allow" : undefined;
  const earlier = callOf(task, call.id)?.hooked;
  const isNews = permission !== earlier?.permission || !isDeepStrictEqual(args, earlier?.args);
  if (isNews) run.log.record({ type: "call.hooked", taskId: task.id, callId: call.id, args, permission });

  return withApproval(isNews ? await steps.planAgain() : plan, asking);
}

/** The outcome of a call that ran, with whatever the hooks that follow it object to. */
export async function outcomeWithHooks(run: RunContext, task: TaskState, callId: string, outcome: Outcome) {
  const { call, intent } = callOf(task, callId) ?? {};
  const { status, text } = outcome;
  if (!call || (status !== "ok" && status !== "error")) return outcome;
  const event = status === "ok" ? "PostToolUse" : "PostToolUseFailure";
  const uses = await watchedUses(run, task, event, call, intent?.writes);
  const answers = await answersByUse(run, task, call, uses, ({ names, input }) => ({
    tool_response:
      names[0] === "Bash"
        ? { stdout: text.replace(/^Exit code .*\n(\(no output\))?/, ""), stderr: "", interrupted: false }
        : { success: status === "ok", filePath: input.file_path, output: text },
    ...(status === "error" && { error: text }),
  }));
  const objection = objectionIn(answers.flat());
  return objection ? { ...outcome, text: `${text}\n\n${hookNotice(event, objection)}` } : outcome;
}
