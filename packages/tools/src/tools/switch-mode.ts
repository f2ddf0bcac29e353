import * as z from "zod";
import { assertMode } from "../modes.ts";
import { ok, ToolError } from "../outcome.ts";
import { tool } from "../tool.ts";

export const switchMode = tool({
  name: "switch_mode",
  description: "Go on with this task in another mode, with that mode's tools.",
  parameters: z.object({ mode_slug: z.string(), reason: z.string().optional() }),
  kind: "change",
  usesFolder: false,
  repeatable: true,

  run({ mode_slug }, { call }) {
    assertMode(mode_slug, call);
    if (mode_slug === call.mode.slug)
      throw new ToolError(`You are already in ${mode_slug} mode. Go on with the task, with the tools that you have.`);
    return ok(`Switched to ${mode_slug} mode.`, { mode: mode_slug });
  },
});
