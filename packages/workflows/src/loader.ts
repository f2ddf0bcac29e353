import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { given } from "@troupe/machines";
import { decodeText, type Env, isWorkflowPath, loadProject, type Project, readVitalText } from "@troupe/project";
import { parseWorkflow } from "@troupe/project/workflow-file";
import { type LoadedWorkflow, UsageError, type WorkflowLoader } from "@troupe/protocol";
import { pathMatcher, pathWithin } from "@troupe/workspace";
import { findWorkflow, sourceOfText } from "./catalogue.ts";
import { type FindScript, scriptProgram } from "./script/program.ts";

type Where = Parameters<WorkflowLoader["load"]>[1];

export function workflowLoader(env: Env): WorkflowLoader {
  const projectAt = ({ workspace, trusted }: Where) => loadProject({ workspace, env, trust: trusted });

  async function fromText(path: string | undefined, text: string, where: Where): Promise<LoadedWorkflow> {
    const { source, script } = sourceOfText(path, text);
    if (script) return { source, program: await scriptProgram(script, scriptFinder(await projectAt(where), path)) };
    return (await import("./machine/load.ts")).loadModule({ name: source.name, path: given(path), text });
  }

  return {
    async load(what, where) {
      if ("machine" in what) return (await import("./machine/load.ts")).loadMachine(what.machine);
      if ("text" in what) return fromText(what.path, what.text, where);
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
    return { path, text: decodeText(readFileSync(path)) };
  };
  return (which) => {
    const { path, text } = typeof which === "string" ? findWorkflow(project, which) : read(which.scriptPath);
    const parsed = parseWorkflow(path, text);
    if (parsed?.kind !== "script") throw new Error(`workflow() runs only scripts, and ${path} is none.`);
    return { file: path, body: parsed.body };
  };
}
