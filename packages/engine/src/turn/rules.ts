import { ruleBlock } from "@troupe/context";
import { fitRules, rulesForFiles } from "@troupe/project";
import type { TaskState } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";
import { wasTold } from "./told.ts";

/** The rules for the files that the task has just read, changed or been shown, unless it has them already. */
export async function newRules({ project, env, providers }: RunContext, task: TaskState, mentioned: object) {
  const touched = (task.reply?.calls ?? []).map(({ outcome }) => outcome?.seen ?? {});
  const files = [mentioned, ...touched].flatMap((seen) => Object.keys(seen));
  if (files.length === 0) return [];
  const found = await rulesForFiles(project, env, task.mode, files);
  // Each is cut by itself, so that it reads the same whichever others come with it.
  const blocks = found.flatMap((rule) =>
    fitRules([rule], providers.infoOf(task.model).contextWindow).rules.map(ruleBlock),
  );
  return blocks.filter((block) => !wasTold(task, block));
}
