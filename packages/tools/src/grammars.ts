import { extname } from "node:path";

const GRAMMARS = {
  bash: "sh bash",
  "c-sharp": "cs",
  cpp: "c h cc cpp cxx hh hpp",
  css: "css",
  go: "go",
  java: "java",
  javascript: "js jsx mjs cjs",
  php: "php",
  python: "py pyi",
  ruby: "rb",
  rust: "rs",
  tsx: "tsx",
  typescript: "ts mts cts",
};

/** The name of the tree-sitter grammar for a file, if there is one. */
export function grammarOf(path: string): string | undefined {
  const extension = extname(path).slice(1).toLowerCase();
  return Object.entries(GRAMMARS).find(([, extensions]) => extensions.split(" ").includes(extension))?.[0];
}
