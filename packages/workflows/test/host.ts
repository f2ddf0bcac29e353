import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Program, Step, StepDisplay, WorkflowHost } from "@troupe/protocol";
import { scratchDir } from "@troupe/testkit";
import { workflowLoader } from "../src/index.ts";

export const META = 'export const meta = { name: "flow", description: "d" }';

export type Answer = (step: Step, shown: StepDisplay) => unknown;

/** An agent says its prompt in capitals. */
const echo: Answer = (step) => ("prompt" in step ? step.prompt.toUpperCase() : null);

export const never = new Promise(() => {});

/** Runs a program against a host that records what it is asked, and answers with `answer`. */
export function start(program: Program, { args, answer = echo }: { args?: unknown; answer?: Answer } = {}) {
  const steps: { step: Step; shown: StepDisplay }[] = [];
  const said: string[] = [];
  const host: WorkflowHost = {
    async step(step, shown = {}) {
      steps.push({ step, shown });
      return answer(step, shown);
    },
    phase: (title) => said.push(`# ${title}`),
    log: (text) => said.push(text),
    moved: (state) => said.push(`> ${state}`),
    budget: { total: 100, spent: () => 10 * steps.length },
  };
  const run = new AbortController();
  return { steps, said, end: () => run.abort(), output: program(host, args, run.signal) };
}

/** `files` are relative to a folder that holds the workspace `ws` and the user's folder `home`. */
export function scene(files: Record<string, string> = {}) {
  const top = scratchDir();
  const write = (name: string, text: string) => {
    mkdirSync(dirname(join(top, name)), { recursive: true });
    writeFileSync(join(top, name), text);
  };
  for (const [name, text] of Object.entries({ "ws/README.md": "", ...files })) write(name, text);
  const env = { HOME: join(top, "home"), TROUPE_HOME: join(top, "state") };
  const where = { workspace: join(top, "ws"), trusted: false };
  const loader = workflowLoader(env);
  const load = (file: string) => loader.load({ file: file.includes("/") ? join(top, file) : file }, where);
  return { top, env, where, loader, load, write };
}
