import type { Command, Decision, Image } from "@troupe/protocol";
import { raisedBudget } from "@troupe/view";
import { useContext } from "react";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { AllowContext } from "./allow.ts";
import type { Scene } from "./scene.ts";

/** What a person can tell a tree. If nobody runs it, the server resumes it with the groups that the page allows. */
export function useSteering({ recording: { rootId, head } }: Scene) {
  const { api } = useApp();
  const { value: allow } = useContext(AllowContext);
  const post = (command: Command) => api.send<{ notResumed?: string }>("commands", { ...command, allow });
  const budget = () => (head.lastEnd?.status === "over_budget" ? raisedBudget(head.budget, head.usage) : {});
  return {
    resume: () => api.send(path`tasks/${rootId}/resume`, { allow, ...budget() }),
    cancel: (taskId: string) => post({ type: "cancel", taskId }),
    say: (taskId: string, text: string, images: Image[]) => post({ type: "message", taskId, text, images }),
    decide: (taskId: string, callId: string, decision: Decision) => post({ type: "decide", taskId, callId, decision }),
  };
}
