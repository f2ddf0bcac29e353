import { parseScript } from "./script.ts";
import { withInnerCommands } from "./wrappers.ts";

/** Whether the script calls `apply_patch` as a program, which it is in the shell that some models were trained in. */
export function callsApplyPatch(text: string): boolean {
  const script = parseScript(text);
  // Any word after a wrapper counts as a command, also the pattern of `xargs grep apply_patch`.
  const { commands } = text.includes("*** Begin Patch") ? withInnerCommands(script) : script;
  return commands.some(({ words }) => /^apply_?patch$/.test(words[0]?.text ?? ""));
}
