import { expect, it } from "vitest";
import { Prompt } from "../../src/tui/input/prompt.ts";
import { themeOf } from "../../src/tui/screen/look.ts";

const LONG = "$& line\n".repeat(20);

function promptAfter(keys, env = {}) {
  const prompt = new Prompt({ complete: () => undefined }, []);
  for (const key of keys) prompt.press(typeof key === "string" ? { name: key } : key, { ...themeOf(env), width: 80 });
  return prompt;
}
const paste = (text) => ({ name: "paste", text });
const type = (text) => ({ name: "text", text });

it.each([
  ["leaves a short paste as it is", [paste("a\nb")], "a\nb", "a\nb"],
  ["folds a long one", [type("see "), paste(LONG), type("!")], "see [Paste 1: 20 lines]!", `see ${LONG}!`],
  ["folds one long line", [paste("x".repeat(900))], "[Paste 1: 900 characters]", "x".repeat(900)],
  ["unfolds one that is pasted again", [paste(LONG), paste(LONG)], LONG, LONG],
  ["deletes a label whole", [type("a"), paste(LONG), "backspace"], "a", "a"],
  ["does so by words too", [paste(LONG), type("b"), "left", "ctrl+w"], "b", "b"],
  ["and forwards", [paste(LONG), type("b"), "home", "delete"], "b", "b"],
  ["moves over a label", [paste(LONG), "left", type("a"), "right", type("b")], "a[Paste 1: 20 lines]b", `a${LONG}b`],
])("%s", (_, keys, shown, sent) => {
  const prompt = promptAfter(keys);
  expect([prompt.text, prompt.wholeText]).toEqual([shown, sent]);
});

it("unfolds no label that a paste itself holds, in either language", () => {
  const second = `[粘贴 1：20 行]${LONG}`;
  expect(promptAfter([paste(LONG), paste(second)], { LANG: "zh_CN.UTF-8" }).wholeText).toBe(LONG + second);
});
