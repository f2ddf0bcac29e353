import { openRepository } from "@troupe/context";
import type { Env } from "@troupe/project";

/** A workspace's path in its repository. `git apply` silently skips a patch whose paths do not start at the top. */
export const patchPrefix = (workspace: string, env: Env): Promise<string> =>
  openRepository(workspace, env, new AbortController().signal).then(
    ({ prefix }) => prefix,
    () => "",
  );
