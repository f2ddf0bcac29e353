// What the extension and the runtime's process say to each other, beyond the web app's own routes.
import * as z from "zod";

/** Given on stdin, so that no key is ever in a file, an argument or an inherited environment. */
export const Launch = z.object({
  workspace: z.string(),
  trust: z.boolean(),
  keys: z.record(z.string(), z.string()),
  port: z.int(),
  /** The name under which the editor's window reaches that port. */
  hostname: z.string(),
});
export type Launch = z.infer<typeof Launch>;

/** The one line with which the process answers, on stdout. */
export const Launched = z.union([z.object({ url: z.url() }), z.object({ error: z.string() })]);
export type Launched = z.infer<typeof Launched>;

export const CallRef = z.object({ taskId: z.string(), callId: z.string() });
export type CallRef = z.infer<typeof CallRef>;

/** Each line of `GET /api/editor/status`. While one such stream is open, the process stays. */
export const Status = z.object({
  pid: z.int(),
  /** The root tasks that it runs. */
  running: z.array(z.string()),
  /** Their calls that wait for a person. */
  waiting: z.array(CallRef.extend({ isEdit: z.boolean() })),
});
export type Status = z.infer<typeof Status>;

export interface ProposedFile {
  path: string;
  action: "create" | "change" | "delete";
  before: string;
  after: string;
  /** If not, both sides hold only the lines around each change. */
  whole: boolean;
}

export const View = z.object({
  tabs: z.array(z.object({ path: z.string(), active: z.boolean(), unsaved: z.boolean() })),
  problems: z.array(
    z.object({ path: z.string(), line: z.int(), severity: z.enum(["error", "warning"]), message: z.string() }),
  ),
  saved: z.array(z.object({ path: z.string(), mtimeMs: z.number() })).optional(),
});
