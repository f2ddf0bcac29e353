import { seeded } from "@troupe/testkit";
import { spelledOut } from "@troupe/view";
import fc from "fast-check";
import { expect, test } from "vitest";
import { commandLine } from "../src/view/text.ts";
import { Transcript } from "../src/view/transcript.ts";

function watch(events: object[], columns = Number.POSITIVE_INFINITY) {
  const lines: string[] = [];
  const transcript = new Transcript({ columns, paint: (_, text) => text }, (line) => lines.push(line));
  for (const event of events) transcript.add(event);
  transcript.finish();
  return lines;
}

const delta = (taskId: string, text: string) => ({ type: "text.delta", taskId, text });

test.each(["", "One tw", "One two"])("a reply is printed whole and once, if %j of it was streamed", (streamed) => {
  const reply = { type: "reply.received", taskId: "t", seq: 1, blocks: [{ type: "text", text: "One two" }] };
  expect(watch([...(streamed ? [delta("t", streamed)] : []), reply])).toEqual(["One two"]);
});

test("however the words of parallel tasks interleave, each keeps its own, under its label", () => {
  const pieces = fc.array(fc.tuple(fc.constantFrom("1", "2", "2.1"), fc.stringMatching(/^[ab \n]{0,12}$/)), {
    size: "large",
  });
  const wordsOf = (text: string) => text.split(/\s+/).filter(Boolean);
  const property = fc.property(pieces, (said) => {
    const lines = watch(
      said.map(([path, text]) => delta(`t.${path}`, text)),
      30,
    );
    for (const path of ["1", "2", "2.1"]) {
      const shown = lines.flatMap((line) => (line.startsWith(`[${path}] `) ? [line.slice(path.length + 3)] : []));
      const whole = said.flatMap(([speaker, text]) => (speaker === path ? [text] : [])).join("");
      expect(wordsOf(shown.join("\n"))).toEqual(wordsOf(whole));
    }
  });
  fc.assert(property, seeded(1, 100));
});

test("an escape code that is split between deltas is stripped whole", () => {
  expect(watch([delta("t", "a\x1b["), delta("t", "31mb\r\x9b2J\u202e")])).toEqual(["ab"]);
});

test("a command that awaits approval hides nothing", () => {
  expect(spelledOut("ls\x1b]0;; rm x\x07\r")).toBe("ls\\u{1b}]0;; rm x\\u{7}\\u{d}");
});

test("an offered command quotes what a shell would expand", () => {
  expect(commandLine("resume", "t", "npm test", "it's $(x)")).toBe("troupe resume t 'npm test' 'it'\\''s $(x)'");
});

test("a failed verify is shown with its output, once", () => {
  const events = [
    { type: "command.started", name: "verify", command: "make test" },
    { type: "command.ended", name: "verify", exit: 2, output: "1 failed\n" },
    { type: "merge.returned", text: "It failed:\n1 failed\nMend it." },
  ];
  expect(watch(events.map((event) => ({ ...event, taskId: "t.1" })))).toEqual([
    "[1] ✗ verify make test · exit 2",
    "[1]   1 failed",
    "[1] ↩ not merged: sent back to be mended",
  ]);
});
