import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { git, scratchDir } from "./scratch.ts";

/** Keeps each pull request in a folder: its arguments one a line, and its body. `after-create` runs if it is there. */
const GH = `#!/bin/sh
home=$(dirname "$0")
request="$home/pulls/$(echo "$4" | tr / -)"
case "$1 $2" in
  "pr list") if [ -d "$request" ]; then echo '[{"url": "https://example.com/pull/'"$4"'"}]'; else echo '[]'; fi ;;
  "pr create")
    echo "$4" >> "$home/created"
    mkdir -p "$request"; printf '%s\\n' "$@" > "$request/args"; cat > "$request/body"
    [ ! -f "$home/after-create" ] || . "$home/after-create"
    echo "https://example.com/pull/$4" ;;
esac
`;

/** A bare repository to push to, and a stand-in for `gh`. */
export function startOrigin() {
  const [path, bin] = [scratchDir(), scratchDir()];
  git(path, "init", "--quiet", "--bare");
  writeFileSync(join(bin, "gh"), GH, { mode: 0o755 });

  const read = (name: string) => (existsSync(join(bin, name)) ? readFileSync(join(bin, name), "utf8") : "");
  return {
    path,
    bin,
    env: { PATH: `${bin}${delimiter}${process.env.PATH}` },
    /** Makes it a repository's `origin`, and gives that an identity. */
    addTo(workspace: string): void {
      git(workspace, "config", "user.name", "Ada");
      git(workspace, "config", "user.email", "ada@example.com");
      git(workspace, "remote", "add", "origin", path);
      git(workspace, "push", "--quiet", "origin", "HEAD");
    },
    /** One for each `gh pr create`, in order. */
    pullRequests: () =>
      (read("created").match(/.+/g) ?? []).map((branch) => {
        const folder = `pulls/${branch.replaceAll("/", "-")}`;
        return { branch, args: read(`${folder}/args`).split("\n"), body: read(`${folder}/body`) };
      }),
  };
}
