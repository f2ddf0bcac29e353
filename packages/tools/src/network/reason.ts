import { messageOf } from "@troupe/protocol";

/** `fetch` hides the reason for a failure in its cause, and a connection to several addresses has one for each. */
export function reasonOf(error: unknown): string {
  if (error instanceof AggregateError) return reasonOf(error.errors[0]);
  const isWrapper = error instanceof TypeError || error instanceof DOMException;
  return (isWrapper && error.cause ? reasonOf(error.cause) : "") || messageOf(error);
}
