import { expect, it } from "vitest";
import { contents, deadLinksIn, PAGES } from "../scripts/lib/manual.mjs";

it.each(PAGES)("%s has no dead link", (page) => {
  expect(deadLinksIn(page)).toEqual([]);
});

it("lists every page in the README, from which the site takes its menu", () => {
  const listed = contents().flatMap(({ pages }) => pages.map(({ path }) => path));
  expect(["README.md", ...listed].sort()).toEqual(PAGES.toSorted());
});
