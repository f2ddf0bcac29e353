import { expect, test } from "vitest";
import { foldTranscript, stagesOf } from "../src/index.ts";

/** `+a:Find` starts the step `a` in a phase, `-a` ends it, `=a:Find` reuses it, and `!` begins a pass. */
function shapeOf(story: string): string {
  const events = `! ${story}`.split(" ").map((word, index) => {
    const [callId, phase] = word.slice(1).split(":");
    const type = { "!": "workflow.started", "+": "step.started", "-": "step.ended", "=": "step.reused" }[
      word.charAt(0)
    ];
    const facts = { source: {}, step: { kind: "ask", question: "?" }, result: { value: "" } };
    return { type, taskId: "t", seq: index + 1, callId, label: callId, phase, ...facts };
  });
  const stages = (phase) => stagesOf(phase).map((stage) => stage.map(({ label }) => label).join(""));
  const { phases } = foldTranscript(events).outline;
  return phases.map((phase) => `${phase.title}(${stages(phase).join(">")})`).join(" ");
}

test.each([
  ["a fan-out and then a judge", "+a:X +b:X -b -a +c:X", "X(ab>c)"],
  ["a loop", "+a:X -a +b:Y -b +c:X", "X(a) Y(b) X(c)"],
  ["a pipeline", "+a:X +b:X -a +c:Y -c +d:X -b +e:Y", "X(abd) Y(c>e)"],
  ["reused steps, as they ran", "+a:X +b:X -a -b +c:X -c ! =a:X =b:X =c:X +d:X", "X(ab>c>d)"],
  ["a step that goes on", "+a:X +b:X -a ! =a:X +b:X", "X(ab)"],
  ["a step that is gone", "+a:X -a +b:Y -b ! =b:Y", "Y(b)"],
])("the outline of %s", (_, story, shape) => expect(shapeOf(story)).toBe(shape));
