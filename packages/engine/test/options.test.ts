import { expect, it } from "vitest";
import { recordedOptions } from "../src/run/options.ts";

it.each([
  ["redis://127.0.0.1:6379/2", "redis://127.0.0.1:6379/2"],
  ["rediss://me:SECRET@127.0.0.1:6380", "rediss://127.0.0.1:6380"],
  ["redis://:SEC@RET@127.0.0.1", "redis://127.0.0.1"],
  ["redis://127.0.0.1?password=SECRET", "redis://127.0.0.1"],
  ["https://SECRET@localhost/v1?key=SECRET#SECRET", "https://localhost/v1"],
  ["redis://me:123/SECRET@127.0.0.1", undefined],
  ["me:SECRET@127.0.0.1", undefined],
  ["SECRET", undefined],
])("records the address %s as %s", (url, recorded) => {
  expect(recordedOptions({ redis: url, baseUrl: url })).toEqual({ redis: recorded, baseUrl: recorded });
});
