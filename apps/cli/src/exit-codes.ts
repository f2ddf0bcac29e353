import type { EndStatus } from "@troupe/protocol";

export const EXIT_CODES = {
  completed: 0,
  failed: 1,
  usage: 2,
  blocked: 3,
  over_budget: 4,
  interrupted: 130,
} satisfies Record<EndStatus | "usage", number>;
