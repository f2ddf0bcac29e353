import { batchMachine } from "./batch/machine.ts";
import { type Chart, chartOf } from "./chart.ts";
import { deliveryMachine } from "./delivery/machine.ts";
import { streamParserMachine } from "./stream-parser/machine.ts";
import { taskMachine } from "./task/machine.ts";
import { toolExecutorMachine } from "./tool-executor/machine.ts";
import { workflowMachine } from "./workflow/machine.ts";

export { type Chart, type ChartState, type ChartTransition, chartOf } from "./chart.ts";

/** Every statechart, read from the definition that runs. */
export const charts = (): Chart[] =>
  [taskMachine, streamParserMachine, toolExecutorMachine, deliveryMachine, batchMachine, workflowMachine].map(chartOf);
