import { messageOf, type Outcome } from "@troupe/protocol";

/** Ends a call with a message that the model can act on. */
export class ToolError extends Error {
  readonly status: Outcome["status"];

  constructor(message: string, status: Outcome["status"] = "error") {
    super(message);
    this.status = status;
  }
}

export const ok = (text: string, rest: Partial<Outcome> = {}): Outcome => ({ status: "ok", text, ...rest });

export const failure = (error: unknown): Outcome => ({
  status: error instanceof ToolError ? error.status : "error",
  text: messageOf(error),
});
