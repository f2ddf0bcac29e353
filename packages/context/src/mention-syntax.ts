export type Mention =
  /** Relative to the workspace. A folder's ends in `/`, and the workspace itself is `./`. */
  | { type: "path"; path: string }
  | { type: "commit"; hash: string }
  | { type: "command"; name: string }
  | { type: "git-changes" | "terminal" | "problems" };

const CANDIDATE = /(?<!\S)(?:@"(?<quoted>\/[^"\n]*)"|@(?<bare>(?:\\ |\S)+)|\/(?<command>[\w.-]+(?::[\w.-]+)*)(?!\S))/g;

/** A closed block of code is quoted from elsewhere, so what looks like a mention in it is none. */
function outsideFences(text: string): string {
  const kept: string[] = [];
  let open: { fence: string; at: number } | undefined;
  for (const line of text.split("\n")) {
    const [, fence, info] = /^(`{3,})([^`]*)$/.exec(line.trim()) ?? [];
    if (open && fence?.startsWith(open.fence) && !info) {
      kept.length = open.at;
      open = undefined;
      continue;
    }
    if (fence) open ??= { fence, at: kept.length };
    kept.push(line);
  }
  return kept.join("\n");
}

/** The user's words for a command: all that follows it if it opens the message, and otherwise the rest of its line. */
export function argumentsOf(name: string, text: string): string {
  const found = [...text.matchAll(CANDIDATE)].find(({ groups }) => groups?.command === name);
  if (!found) return "";
  const rest = text.slice(found.index + found[0].length);
  return (text.slice(0, found.index).trim() ? rest.replace(/\n.*/s, "") : rest).trim();
}

/** Each distinct mention in the text, in order. A command's name is only a candidate: it may name nothing. */
export function findMentions(text: string): Mention[] {
  const mentions = [...outsideFences(text).matchAll(CANDIDATE)].flatMap(({ groups = {} }): Mention | [] => {
    if (groups.command) return { type: "command", name: groups.command };
    const target = groups.quoted ?? groups.bare?.replace(/[.,;:!?]$/, "").replaceAll("\\ ", " ") ?? "";
    if (target.startsWith("/")) return { type: "path", path: target.replace(/^\/+/, "") || "./" };
    if (target === "git-changes" || target === "terminal" || target === "problems") return { type: target };
    return /^[\da-f]{7,40}$/.test(target) ? { type: "commit", hash: target } : [];
  });
  return [...new Map(mentions.map((mention) => [JSON.stringify(mention), mention])).values()];
}
