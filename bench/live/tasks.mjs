// Small tasks, from the easiest up. `check` is a shell command that passes only once the task is solved, and
// `solution` is a command that solves it, with which a test proves just that.
const holds = (module, condition) =>
  `node --input-type=module -e 'import * as m from "./${module}"; process.exit(${condition} ? 0 : 1)'`;

export const TASKS = {
  create: {
    prompt: "Create the file hello.txt with the text: hello world",
    files: { "README.md": "# Notes\n" },
    check: "grep -qix 'hello world' hello.txt",
    solution: "echo hello world > hello.txt",
  },
  function: {
    prompt: "Create double.mjs, which exports a function double(n) that returns n times 2.",
    files: { "README.md": "# Numbers\n" },
    check: holds("double.mjs", "m.double(21) === 42"),
    solution: "echo 'export const double = (n) => n * 2;' > double.mjs",
  },
  command: {
    prompt: "Run the shell command: node build.mjs",
    files: { "build.mjs": 'import { writeFileSync } from "node:fs";\nwriteFileSync("out.txt", String(6 * 7));\n' },
    check: "grep -qx 42 out.txt",
    solution: "node build.mjs",
  },
  rename: {
    prompt: "Rename the file old.txt to new.txt.",
    files: { "old.txt": "keep me\n" },
    check: "test ! -e old.txt && grep -qx 'keep me' new.txt",
    solution: "mv old.txt new.txt",
  },
  typo: {
    prompt: 'In README.md, replace the word "teh" with "the".',
    files: { "README.md": "# Shop\n\nRun teh tests first.\n" },
    check: "grep -qx '# Shop' README.md && grep -qx 'Run the tests first.' README.md",
    solution: "sed -i s/teh/the/ README.md",
  },
  setting: {
    prompt: "In config.json, change the port from 3000 to 8080.",
    files: { "config.json": '{\n  "host": "shop.example",\n  "port": 3000\n}\n' },
    check: `node -e 'const c = require("./config.json"); process.exit(c.port === 8080 && c.host === "shop.example" ? 0 : 1)'`,
    solution: "sed -i s/3000/8080/ config.json",
  },
  append: {
    prompt: "Add the line dist to the end of .gitignore, and keep the lines that it has.",
    files: { ".gitignore": "coverage\n" },
    check: "grep -qx coverage .gitignore && grep -qxE 'dist/?' .gitignore",
    solution: "echo dist >> .gitignore",
  },
  copy: {
    prompt: "Read code.txt, and write the word that it holds to answer.txt.",
    files: { "code.txt": "marmalade\n" },
    check: "grep -qx marmalade answer.txt",
    solution: "cp code.txt answer.txt",
  },
  bug: {
    prompt: "The function add in math.mjs gives wrong results. Read the file and fix it.",
    files: { "math.mjs": "export function add(a, b) {\n  return a - b;\n}\n" },
    check: holds("math.mjs", "m.add(2, 3) === 5 && m.add(-1, 1) === 0"),
    solution: "sed -i 's/a - b/a + b/' math.mjs",
  },
  test: {
    prompt: "The command `node test.mjs` fails. Fix greet.mjs so that it passes.",
    files: {
      "greet.mjs": 'export const greet = (name) => "Hi, " + name;\n',
      "test.mjs":
        'import assert from "node:assert";\nimport { greet } from "./greet.mjs";\nassert.equal(greet("you"), "Hello, you");\n',
    },
    check: holds("greet.mjs", 'm.greet("all") === "Hello, all"'),
    solution: "sed -i s/Hi/Hello/ greet.mjs",
  },
};
