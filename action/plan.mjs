// What the action's inputs ask for, as Troupe's command line.
import { join } from "node:path";
import * as z from "zod";

/** GitHub gives an input that was left out as empty text. */
const optional = z
  .string()
  .optional()
  .transform((text) => (text?.trim() ? text : undefined));

const Inputs = z
  .object({
    ...{ prompt: optional, context: optional, batch: optional, workflow: optional, args: optional },
    ...{ options: optional, "max-cost": optional, branch: optional, token: optional },
    "pull-request": z.stringbool(),
  })
  .refine(({ prompt, batch, workflow }) => (workflow ? !prompt && !batch : prompt || batch), {
    error: "Give one of prompt, batch and workflow.",
  })
  .refine(({ context, batch, workflow }) => !context || !(batch || workflow), {
    error: "context goes with a single task. A workflow takes args.",
  })
  .refine(({ args, workflow }) => !args || workflow, { error: "args go with a workflow." });

export function parseInputs(json) {
  const { data, error } = Inputs.safeParse(JSON.parse(json));
  if (error) throw new Error(error.issues.map(({ path, message }) => [...path, message].join(": ")).join(" "));
  return data;
}

/** A line is an option and, after the first space, its one value. */
function wordsOf(options = "") {
  return (options.match(/\S.*\S/g) ?? []).flatMap((line) => {
    const [, name, value] = /^(-[\w-]+)(?:[\s=]+(.*))?$/.exec(line) ?? [];
    if (!name) throw new Error(`options: a line must start with an option, and this one is: ${line}`);
    return value === undefined ? [name] : [name, value];
  });
}

/** `folder` is for this run's own files. The plan holds no token. */
export function planOf(inputs, { id, folder }) {
  const { prompt, context, batch, workflow, args, "max-cost": maxCost } = inputs;
  const results = batch && join(folder, "results");
  const promptFile = join(folder, "prompt.txt");
  const values = {
    "--id": id,
    "--branch": inputs.branch ?? (batch ? `troupe/${id}/{{id}}` : `troupe/${id}`),
    [batch ? "--batch-max-cost" : "--max-cost"]: maxCost,
    "--args": args,
    "--out": results,
    ...(batch ? { "--prompt": prompt } : { "--prompt-file": prompt && promptFile }),
  };
  const options = [
    ...Object.entries(values).flatMap(([name, value]) => (value ? [`${name}=${value}`] : [])),
    ...["--yes", ...(context ? ["--stdin"] : []), ...wordsOf(inputs.options)],
  ];
  const [name, ...operands] = batch ? ["batch", "--", batch] : workflow ? ["workflow", "--", workflow] : ["run"];
  const command = [name, ...options, ...operands];
  return { id, folder, command, prompt, promptFile, context, results, publishes: inputs["pull-request"] };
}
