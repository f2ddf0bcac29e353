import { filter, type Observable } from "rxjs";
import { fromEventObservable } from "xstate";
import { observe } from "../observe.ts";
import { type ParserEvent, type ParserInput, streamParserMachine } from "./machine.ts";
import { type ReplySource, readBlocks } from "./read-blocks.ts";

/** One request that no task's actor makes. It gives the whole reply, or the reason why there is none. */
export function readReply(
  source: ReplySource,
  input: ParserInput,
): Observable<Exclude<ParserEvent, { type: "call.ready" }>> {
  const machine = streamParserMachine.provide({ actors: { blocks: fromEventObservable(() => readBlocks(source)) } });
  return observe(machine, input, {}).pipe(filter((event) => event.type !== "call.ready"));
}
