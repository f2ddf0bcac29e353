import { byMark, finish, type Reply, type Script, type SeenMessage, use } from "@troupe/testkit/model";
import { JOBS } from "./project.ts";

type Result = SeenMessage["results"][number];

/** One agent's side of a conversation: it yields a reply, and gets back the real result of its last call. */
type Part<Return = Reply> = Generator<Reply, Return, Result>;

const TOTAL = "src/total.js";
const MONEY = "src/money.js";

const shell = (command: string) => use("execute_command", { command });
const edit = (file_path: string, old_string: string, new_string: string) =>
  use("edit", { file_path, old_string, new_string });
const passed = ({ text }: Result) => text.includes("PASS") && !text.includes("FAIL");

/** The file itself, from the numbered lines that `read_file` gives. */
function* read(path: string, words: Reply = {}): Part<string> {
  const { text } = yield { ...words, ...use("read_file", { path }) };
  return [...text.matchAll(/^ *\d+ ?[|\t] ?(.*)$/gm)].map(([, line]) => `${line}\n`).join("");
}

/** Replaces a conflict between two sums with one sum that has the terms of both. */
const withBothSides = (source: string) =>
  source.replace(/^<{7}.*?^>{7}[^\n]*/ms, (conflict) => {
    const terms = new Set(conflict.match(/ [-+] \w+\(cart\)/g));
    return `  return subtotal${[...terms].sort().reverse().join("")};`;
  });

function* addToTotal(test: string, term: string, reasoning: string): Part {
  const [line = ""] = /return subtotal.*;/.exec(yield* read(TOTAL)) ?? [];
  yield { reasoning, ...edit(TOTAL, line, line.replace(";", ` ${term};`)) };
  if (!passed(yield shell(`node test.js ${test}`))) return finish(`The ${test} test still fails.`);

  // A completion is answered only when it could not be merged.
  yield finish(`The total now includes the ${test}.`);
  const conflicted = yield* read(TOTAL, { text: "Another task changed the same line first. Both changes belong." });
  yield use("write_to_file", { path: TOTAL, content: withBothSides(conflicted) });
  const both = passed(yield shell("node test.js discount shipping"));
  return finish(both ? `The total now includes the ${test}; one conflict resolved.` : "The merged total is wrong.");
}

function* padCents(): Part {
  yield* read(MONEY);
  yield { reasoning: "Five cents print as .5, so pad.", ...edit(MONEY, "% 100);", '% 100).padStart(2, "0");') };
  return finish(passed(yield shell("node test.js money")) ? "Cents have two digits." : "The money test still fails.");
}

/** Plays a part from its start with the results so far, and so keeps no state between requests. */
const play =
  (start: () => Part): Script =>
  ({ messages }) => {
    const part = start();
    let reply = part.next().value;
    for (const result of messages.flatMap(({ results }) => results.slice(-1))) reply = part.next(result).value;
    return reply ?? finish("The script has run out.");
  };

export const script: Script = byMark({
  [JOBS.discount]: play(() => addToTotal("discount", "- discount(cart)", "discount() is never called.")),
  [JOBS.shipping]: play(() => addToTotal("shipping", "+ shipping(cart)", "Nothing uses shipping().")),
  [JOBS.money]: play(padCents),
});

/** About as fast as a quick model, so that a person can follow it. */
export const pacedScript: Script = async (request) => ({
  ...{ delayMs: 450, deltaSize: 8, frameDelayMs: 25 },
  ...(await script(request)),
});

/** Whether the request is that of the shipping agent, once it has made its edit. */
export const isHalfway = ({ messages }: Parameters<Script>[0]): boolean =>
  JSON.stringify(messages[0]).includes(JOBS.shipping) &&
  messages.filter(({ results }) => results.length > 0).length === 2;
