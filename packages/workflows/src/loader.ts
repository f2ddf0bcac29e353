import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type Env, isWorkflowPath, loadProject, type Project, readVitalText } from "@troupe/project";
import { parseWorkflow } from "@troupe/project/workflow-file";
import { type LoadedWorkflow, UsageError, type WorkflowLoader } from "@troupe/protocol";
import { pathMatcher, pathWithin } from "@troupe/workspace";
import { findWorkflow } from "./catalogue.ts";
import { type FindScript, scriptProgram } from "./script/program.ts";

type Where = Parameters<WorkflowLoader["load"]>[1];

/** What errors call a script that has no file. */
const INLINE = "script";
const SCRIPT_FORM = "a script starts with `export const meta = { name, description }`";

export function workflowLoader(env: Env): WorkflowLoader {
  const projectAt = ({ workspace, trusted }: Where) => loadProject({ workspace, env, trust: trusted });

  async function fromText(path: string | undefined, text: string, where: Where): Promise<LoadedWorkflow> {
    const file = path ?? INLINE;
    const parsed = parseWorkflow(file, text);
    if (parsed?.kind === "script") {
      const { name, description, phases, body } = parsed;
      const program = await scriptProgram({ file, body }, scriptFinder(await projectAt(where), path));
      return { source: { kind: "script", name, description, phases, path, text }, program };
    }
    // Text from a model is never run outside the sandbox.
    if (path === undefined) throw new UsageError(`${file}:1: ${SCRIPT_FORM}, and has no default export.`);
    if (!parsed) throw new UsageError(`${file}:1: ${SCRIPT_FORM}, and a statechart is a default export.`);
    return (await import("./machine/load.ts")).loadModule({ name: parsed.name, path, text });
  }

  return {
    async load(what, where) {
      if ("machine" in what) return (await import("./machine/load.ts")).loadMachine(what.machine);
      if ("script" in what) return fromText(undefined, what.script, where);
      if (isWorkflowPath(what.file)) {
        const path = resolve(what.file);
        const text = await readVitalText(path);
        if (text === undefined) throw new UsageError(`There is no file ${path}.`);
        return fromText(path, text, where);
      }
      const { path, text } = findWorkflow(await projectAt(where), what.file);
      return fromText(path, text, where);
    },

    async revive({ name, path, text }, where) {
      if (text !== undefined) return (await fromText(path, text, where)).program;
      throw new UsageError(`The workflow "${name}" is part of a program. Start it there again, with the same id.`);
    },
  };
}

/** For `workflow()`. A path has to lead into the workspace or the calling script's own folder, or to a saved workflow. */
function scriptFinder(project: Project, caller: string | undefined): FindScript {
  const read = (scriptPath: string) => {
    const given = resolve(project.root, scriptPath);
    const saved = project.workflows.find(({ path }) => path === given);
    if (saved) return saved;
    if (!isWorkflowPath(given) || !existsSync(given)) throw new Error(`There is no script ${given}.`);
    const path = realpathSync(given);
    const inside = pathWithin(project.root, path);
    const isBeside = () => caller !== undefined && pathWithin(realpathSync(dirname(caller)), path) !== undefined;
    if (inside === undefined ? !isBeside() : pathMatcher(project.ignore)(inside)) {
      throw new Error(`${given} is off limits: it is ignored, or outside the workspace and this script's folder.`);
    }
    return { path, text: readFileSync(path, "utf8") };
  };
  return (which) => {
    const { path, text } = typeof which === "string" ? findWorkflow(project, which) : read(which.scriptPath);
    const parsed = parseWorkflow(path, text);
    if (parsed?.kind !== "script") throw new Error(`workflow() runs only scripts, and ${path} is none.`);
    return { file: path, body: parsed.body };
  };
}
