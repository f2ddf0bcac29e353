import type { Language } from "@troupe/i18n";
import type { Chart } from "@troupe/machines/charts";

// The build writes a literal here, which inside the function would give new charts at each call.
const charts = CHARTS;

export const chartIn = (language: Language, machine: string): Chart | undefined =>
  charts[language].find(({ id }) => id === machine);
