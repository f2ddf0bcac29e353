import type { Command, Decision, Image } from "@troupe/protocol";
import { raisedBudget } from "@troupe/view";
import { useContext } from "react";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { AllowContext } from "./allow.ts";
import type { Scene } from "./scene.ts";

/** What a person can tell a tree. One that no process runs is resumed here, so that they see it act. */
export function useSteering({ recording: { rootId, head }, held }: Scene) {
  const { api } = useApp();
  const { value: allow } = useContext(AllowContext);
  const post = (command: Command) => api.send("commands", command);
  const resume = (taskId: string, more = {}) => api.send(path`tasks/${taskId}/resume`, { allow, ...more });
  return {
    resume: () => resume(rootId, head.lastEnd?.status === "over_budget" ? raisedBudget(head.budget, head.usage) : {}),
    cancel: (taskId: string) => post({ type: "cancel", taskId }),
    say: (taskId: string, text: string, images: Image[]) =>
      held ? post({ type: "message", taskId, text, images }) : resume(taskId, { message: text, images }),
    decide: (taskId: string, callId: string, decision: Decision) => post({ type: "decide", taskId, callId, decision }),
    /** Has the tree act on a decision that is stored. */
    wake: async () => held || resume(rootId),
  };
}
