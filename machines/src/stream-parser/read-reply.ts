import { filter, type Observable } from "rxjs";
import { observe } from "../observe.ts";
import { type ParserEvent, type ParserInput, streamParserMachine } from "./machine.ts";
import { type ReplySource, readBlocks } from "./read-blocks.ts";

/** One request that no task's actor makes. It gives the whole reply, or the reason why there is none. */
export function readReply(
  source: ReplySource,
  input: ParserInput,
): Observable<Exclude<ParserEvent, { type: "call.ready" }>> {
  return observe(streamParserMachine, input, {}, readBlocks(source)).pipe(
    filter((event) => event.type !== "call.ready"),
  );
}
