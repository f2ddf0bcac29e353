import { addAbortSignal, type Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { Chunk, Failure, ModelRequest } from "@troupe/protocol";
import { createParser } from "eventsource-parser";
import { Observable, type Subscriber } from "rxjs";
import { type Connection, DONE } from "./connection.ts";
import { failed, failureIn, failureOf } from "./failure.ts";

/** How long a response may stay open after its final event. Letting it end frees the connection for reuse. */
const LINGER_MS = 10_000;
const PREVIEW_CHARACTERS = 4096;
const ALIVE: Chunk = { type: "alive" };

/** One request and its reply. */
export function exchange(connection: Promise<Connection>, request: ModelRequest): Observable<Chunk> {
  return new Observable<Chunk>((subscriber) => {
    const controller = new AbortController();
    let linger: NodeJS.Timeout | undefined;
    let settled = false;
    const onFinish = () => {
      linger ??= setTimeout(() => controller.abort(), LINGER_MS).unref();
    };
    const run = async () => {
      const opened = await connection;
      const body = await opened.send(request, controller.signal);
      // Anthropic's SDK stops passing the signal on once the response has been garbage-collected.
      await relay(addAbortSignal(controller.signal, body), opened, subscriber, onFinish);
    };
    run()
      .catch((error) => linger || subscriber.next(failed(failureOf(error))))
      .finally(() => {
        settled = true;
        clearTimeout(linger);
        subscriber.complete();
      });
    return () => {
      if (!settled && !linger) controller.abort();
    };
  });
}

async function relay(body: Readable, connection: Connection, subscriber: Subscriber<Chunk>, onFinish: () => void) {
  const decode = connection.createDecoder();
  let preview: string | undefined = "";
  const parser = createParser({
    onEvent({ data }) {
      preview = undefined;
      if (subscriber.closed || data === "") return;
      const isDone = data === "[DONE]";
      if (isDone && !connection.usageFollowsFinish) return subscriber.complete();
      const chunks = decode(isDone ? DONE : JSON.parse(data));
      for (const chunk of chunks) {
        if (chunk.type === "finish") onFinish();
        subscriber.next(chunk);
        const isLast = chunk.type === "failure" || (chunk.type === "finish" && !connection.usageFollowsFinish);
        if (isLast) subscriber.complete();
      }
      if (isDone) subscriber.complete();
      else if (chunks.length === 0) subscriber.next(ALIVE);
    },
    onComment: () => subscriber.next(ALIVE),
  });
  body.setEncoding("utf8").on("data", (text: string) => {
    if (preview !== undefined && preview.length < PREVIEW_CHARACTERS) preview += text;
    try {
      parser.feed(text);
    } catch (error) {
      body.destroy(error as Error);
    }
  });
  await finished(body);
  if (preview && /^\s*[<{[]/.test(preview)) subscriber.next(failed(notAStream(preview)));
}

/** A 200 that holds a page or a document: a wrong base URL, or a provider that reports its errors so. */
function notAStream(body: string): Failure {
  const { kind } = failureIn(body);
  return { kind: kind === "transient" ? "refused" : kind, message: `Expected an event stream, but got: ${body}` };
}
