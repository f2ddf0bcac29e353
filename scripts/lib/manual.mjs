// The manual's pages and their links, for the site and for the tests.
import { existsSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { filesUnder, root } from "./repo.mjs";

export const PAGES = ["README.md", "CHANGELOG.md", ...filesUnder("docs").filter((file) => file.endsWith(".md"))];

const proseOf = (page) => readFileSync(posix.join(root, page), "utf8").replace(/^```[\s\S]*?^```/gm, "");

/** As GitHub makes it, so that a link works there and on the site. */
export const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");

export const linksIn = (page) =>
  [...proseOf(page).matchAll(/\[([^\]]*)\]\((?!https?:)([^)\s]+)\)/g)].map(([, text, link]) => {
    const [target, anchor] = link.split("#");
    const path = target ? posix.join(posix.dirname(page), target).replace(/\/$/, "") : page;
    return { text, link, path, anchor };
  });

const anchorsIn = (page) => [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));

export const deadLinksIn = (page) =>
  linksIn(page)
    .filter(({ path, anchor }) => !existsSync(posix.join(root, path)) || (anchor && !anchorsIn(path).includes(anchor)))
    .map(({ link }) => link);

/** The table at the end of the README: a row for each part of the manual, with its pages. */
export const contents = () =>
  [
    ...proseOf("README.md")
      .split("## The manual")[1]
      .matchAll(/^\| (.+?) +\| (\[.*)/gm),
  ].map(([, part, cell]) => ({
    part,
    pages: [...cell.matchAll(/\[(.+?)\]\((.+?)\)/g)].map(([, title, path]) => ({ title, path })),
  }));
