import { createRequire } from "node:module";
import { messageOf, UsageError } from "@troupe/protocol";
import { createJiti } from "jiti";
import * as xstate from "xstate";

/** `file:line: message`, if the error's stack or message has a line of that file. */
export function located(file: string, error: unknown): string {
  const trace = error instanceof Error ? `${error.stack}` : "";
  const line = trace.split(`${file}:`).flatMap((rest, index) => (index > 0 && /^\d+/.exec(rest)?.[0]) || [])[0];
  return `${line ? `${file}:${line}` : file}: ${messageOf(error).split("\n")[0]?.trim()}`;
}

function hasOwnXState(path: string): boolean {
  try {
    return Boolean(createRequire(path).resolve("xstate"));
  } catch {
    return false;
  }
}

/** Runs `text` as the module at `path`, in this process, and gives its default export. */
export async function defaultExportOf(path: string, text: string): Promise<unknown> {
  const virtualModules = hasOwnXState(path) ? {} : { xstate };
  const jiti = createJiti(path, { fsCache: false, moduleCache: false, interopDefault: false, virtualModules });
  try {
    // Left to itself, jiti would have Node import the file as it is now, and not the stored text.
    const exported = await jiti.evalModule(text, { filename: path, async: true, forceTranspile: true });
    return (exported as { default?: unknown }).default;
  } catch (error) {
    throw new UsageError(located(path, error));
  }
}
