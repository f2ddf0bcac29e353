import type { AnyStateMachine } from "xstate";
import { batchDescriptions } from "./batch/descriptions.ts";
import { batchMachine } from "./batch/machine.ts";
import { type Chart, chartOf } from "./chart.ts";
import { deliveryDescriptions } from "./delivery/descriptions.ts";
import { deliveryMachine } from "./delivery/machine.ts";
import { type Descriptions, described, type Language } from "./descriptions.ts";
import { streamParserDescriptions } from "./stream-parser/descriptions.ts";
import { streamParserMachine } from "./stream-parser/machine.ts";
import { taskDescriptions } from "./task/descriptions.ts";
import { taskMachine } from "./task/machine.ts";
import { toolExecutorDescriptions } from "./tool-executor/descriptions.ts";
import { toolExecutorMachine } from "./tool-executor/machine.ts";
import { workflowDescriptions } from "./workflow/descriptions.ts";
import { workflowMachine } from "./workflow/machine.ts";

export { type Chart, type ChartState, type ChartTransition, chartOf, labelsTaken } from "./chart.ts";

export const MACHINES: [AnyStateMachine, Descriptions][] = [
  [taskMachine, taskDescriptions],
  [streamParserMachine, streamParserDescriptions],
  [toolExecutorMachine, toolExecutorDescriptions],
  [deliveryMachine, deliveryDescriptions],
  [batchMachine, batchDescriptions],
  [workflowMachine, workflowDescriptions],
];

/** Every statechart, read from the definition that runs. */
export const charts = (language: Language = "en"): Chart[] =>
  MACHINES.map(([machine, descriptions]) => described(chartOf(machine), descriptions, language));
