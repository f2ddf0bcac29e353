import { chartOf } from "@troupe/machines/charts";
import type { LoadedWorkflow } from "@troupe/protocol";
import { defaultExportOf } from "./module.ts";
import { asMachine, machineProgram } from "./program.ts";

interface Module {
  name: string;
  path: string;
  text: string;
}

/** `module` is absent for a machine that the library's caller brings. */
export function loadMachine(value: unknown, module?: Module): LoadedWorkflow {
  const file = module?.path ?? "machine";
  const machine = asMachine(file, value);
  const { description } = machine.root;
  return {
    source: { kind: "machine", name: machine.config.id ?? file, description, ...module, chart: chartOf(machine) },
    program: machineProgram(file, machine),
  };
}

export const loadModule = async (module: Module): Promise<LoadedWorkflow> =>
  loadMachine(await defaultExportOf(module.path, module.text), module);
