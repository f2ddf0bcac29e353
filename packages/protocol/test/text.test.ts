import { expect, test } from "vitest";
import { clip, firstChars, lastChars } from "../src/text.ts";

test("text is cut between characters, and keeps all that fits", () => {
  const characters = [..."a😀𠮷状😀😀b"];
  const text = characters.join("");
  const starts = characters.map((_, index) => characters.slice(0, index + 1).join(""));
  const ends = characters.map((_, index) => characters.slice(index).join(""));
  for (let limit = -1; limit <= text.length + 1; limit++) {
    const fits = (part: string) => part.length <= limit;
    expect(firstChars(text, limit)).toBe(starts.findLast(fits) ?? "");
    expect(lastChars(text, limit)).toBe(ends.find(fits) ?? "");
  }
  expect([clip("a😀", 2), clip("a😀", 3)]).toEqual(["a…", "a😀"]);
});
