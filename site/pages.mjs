// Gathers the site's pages from the repository, and stops at a dead link.
import { cpSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { deadLinksIn, linksIn, PAGES } from "../scripts/lib/manual.mjs";
import { filesUnder, root } from "../scripts/lib/repo.mjs";

const dead = PAGES.flatMap((page) => deadLinksIn(page).map((link) => `${page}: dead link to ${link}`));
if (dead.length > 0) {
  console.error(dead.join("\n"));
  process.exit(1);
}

const out = join(import.meta.dirname, "pages");
rmSync(out, { recursive: true, force: true });

function write(path, text) {
  mkdirSync(dirname(join(out, path)), { recursive: true });
  writeFileSync(join(out, path), text);
}

/** A file or folder of the repository that the manual links to gets a page too, so that the site stands alone. */
function writeSource(path) {
  const files = statSync(join(root, path)).isDirectory() ? filesUnder(path) : [path];
  const shown = files.map((file) => {
    const fence = "`````";
    return `## ${file}\n\n${fence}${extname(file).slice(1)}\n${readFileSync(join(root, file), "utf8")}${fence}\n`;
  });
  write(`${path}.md`, `---\nsearch: false\n---\n\n${shown.join("\n")}`);
}

for (const page of PAGES) {
  let text = readFileSync(join(root, page), "utf8");
  for (const { link, path } of linksIn(page).filter(
    ({ path }) => !PAGES.includes(path) && !path.includes("/images/"),
  )) {
    writeSource(path);
    text = text.replaceAll(`](${link})`, `](/${path}.md)`);
  }
  // Vite takes a path with no leading dot for a package's name.
  text = text.replace(/\b(src|srcset)="(?=\w+\/)/g, '$1="./').replace(/README\.md(?=[)#])/g, "index.md");
  write(page === "README.md" ? "index.md" : page, text);
}
cpSync(join(root, "docs/images"), join(out, "docs/images"), { recursive: true });
cpSync(join(import.meta.dirname, "node_modules/mermaid/dist/mermaid.min.js"), join(out, "public/mermaid.js"));
