import { expect, it } from "vitest";
import { fatesOfMessages, takenBackIn } from "../src/conversation.ts";
import { plainLine } from "../src/markdown.ts";

const taskWith = (...events) => ({ past: events.map((event, index) => ({ ...event, seq: index + 1 })) });
const message = { type: "message.queued" };
const turn = (messages, warnings) => ({ type: "turn.prepared", messages, warnings });
const rewound = (to) => ({ type: "task.rewound", to });

it("tells which messages were read, blocked or are still queued", () => {
  const task = taskWith(message, message, { type: "message.blocked", index: 0 }, message, turn(1, ["No file."]));
  expect(Object.fromEntries(fatesOfMessages(task))).toEqual({
    1: { state: "blocked" },
    2: { state: "read", warnings: ["No file."] },
    4: { state: "queued" },
  });
});

it("tells what a rewind took back, until that is undone", () => {
  const events = [message, turn(1), message, turn(1), rewound(2), message];
  const takenBack = (task) => task.past.map(({ seq }) => seq).filter(takenBackIn(task));
  expect(takenBack(taskWith(...events))).toEqual([3, 4]);
  expect(takenBack(taskWith(...events, rewound(4)))).toEqual([5, 6]);
});

it.each([
  ["## Done\n\n**All `two`** pass in `src/**/*.ts`", "Done All two pass in src/**/*.ts"],
  ["See a/**/b and c/**/d", "See a/**/b and c/**/d"],
])("makes a plain line of %j", (markdown, line) => {
  expect(plainLine(markdown)).toBe(line);
});
