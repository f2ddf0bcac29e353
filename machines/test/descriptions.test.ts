import { describe, expect, it } from "vitest";
import { chartOf, MACHINES } from "../src/charts.ts";
import { keyOf } from "../src/descriptions.ts";

const pathsIn = ({ path, children }) => [path, ...children.flatMap(pathsIn)];

describe.each(MACHINES.map(([machine, descriptions]) => [machine.id, chartOf(machine), descriptions]))(
  "machines/src/%s/descriptions.ts",
  (_, { root, transitions }, descriptions) => {
    it("describes each state and transition, and none that is gone", () => {
      expect(Object.keys(descriptions.states).sort()).toEqual(pathsIn(root).sort());
      const keys = transitions.map((one) => keyOf(one, descriptions) ?? `${one.from} ${one.label}`);
      expect(Object.keys(descriptions.transitions).sort()).toEqual([...new Set(keys)].sort());
    });

    it("says it in both languages, and not in the code's", () => {
      for (const words of [...Object.values(descriptions.states), ...Object.values(descriptions.transitions)]) {
        for (const text of [words.en].flat()) expect(text).toMatch(/^(?!.*[a-z][A-Z])[\w ,.:']+$/);
        for (const text of [words["zh-CN"]].flat()) expect(text).toMatch(/\p{Script=Han}/u);
      }
    });

    it("can tell the transitions of a state apart by the labels that the journal holds", () => {
      expect(new Set(transitions.map(({ from, label }) => `${from} ${label}`)).size).toBe(transitions.length);
    });
  },
);
