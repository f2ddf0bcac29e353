import type { ProjectView } from "@troupe/server";

export interface Suggestion {
  text: string;
  hint?: string;
}

const MOST = 8;
const NAMED = ["@problems", "@git-changes", "@terminal"];

/** The mention or slash command that is being typed, at the end of the text before the caret. */
export const wordBefore = (text: string): string | undefined =>
  /(?:^|\s)(@(?:\\ |\S)*|\/[\w.:-]*)$/.exec(text.slice(-500))?.[1];

export function suggestionsFor(
  word: string,
  commands: ProjectView["commands"],
  files: readonly string[],
): Suggestion[] {
  const wanted = word.replace(/^@?\/?/, "").toLowerCase();
  const candidates: Suggestion[] = word.startsWith("/")
    ? commands.map(({ name, description }) => ({ text: `/${name}`, hint: description }))
    : [...NAMED, ...files.map((file) => `@/${file.replaceAll(" ", "\\ ")}`)].map((text) => ({ text }));
  const matching = candidates.filter(({ text }) => text.toLowerCase().includes(wanted));
  const startsName = ({ text }: Suggestion) => Number(text.toLowerCase().includes(`/${wanted}`));
  return (wanted ? matching.sort((a, b) => startsName(b) - startsName(a)) : matching).slice(0, MOST);
}
