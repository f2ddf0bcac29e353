import * as z from "zod";

export const ToolGroup = z.enum(["read", "edit", "command", "mcp", "web"]);
export type ToolGroup = z.infer<typeof ToolGroup>;

export const Mode = z.object({
  slug: z.string(),
  name: z.string(),
  source: z.enum(["built-in", "global", "project"]),
  roleDefinition: z.string(),
  whenToUse: z.string().optional(),
  description: z.string().optional(),
  customInstructions: z.string().optional(),
  /** The model that a subtask in this mode gets if its provider has it, such as `haiku`. */
  model: z.string().optional(),
  groups: z.array(ToolGroup),
  /** Limits the `edit` group to workspace-relative paths that match. */
  editOnly: z.object({ fileRegex: z.string(), description: z.string().optional() }).optional(),
  /** A subagent's limits within its groups, as rules such as `Bash(git diff)`. `only` limits the groups that it names. */
  toolRules: z.object({ only: z.array(z.string()), except: z.array(z.string()) }).optional(),
});
export type Mode = z.infer<typeof Mode>;
