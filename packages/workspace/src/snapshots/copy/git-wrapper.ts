// `rm draft.txt` and `git clean -f` leave the same files, but only the first is a decision about the draft.
// To tell them apart, commands in a copy reach git through a script that logs what each git command did to the files.
// A git that is started past the script, as by its absolute path, leaves a trace, from which it is logged afterwards.
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import type { Environment } from "../../shell/start.ts";
import { type RawPath, unlessMissing } from "../paths.ts";

/** Commands that change no file, and those (`rm`, `mv`, `apply`) whose changes count as ordinary edits. */
const UNLOGGED = `status|diff|log|show|grep|blame|branch|tag|config|describe|remote|fetch|push|reflog|rev-parse|rev-list\
|ls-files|ls-tree|cat-file|merge-base|check-ignore|for-each-ref|symbolic-ref|help|version|init|clone|rm|mv|apply|""`;

const SCRIPT = `#!/bin/sh
# Runs git, and logs how the files differ from the copy's first commit before and after.
own=\${0%/bin/git} git_dir=\${0%/troupe/bin/git}
git=$(set -f; IFS=:; for dir in $PATH; do
  case $dir in */.git/troupe/bin) ;; *) [ -f "$dir/git" ] && [ -x "$dir/git" ] && echo "$dir/git" && break ;; esac
done)
[ -n "$git" ] || { echo "git: command not found" >&2; exit 127; }
unset GIT_TRACE2_EVENT

# Prints the subcommand, if it may change the files of this copy.
logged() {
  while :; do
    case $1 in
      -C) cd "$2" && shift 2 || return ;;
      -c|--git-dir|--work-tree|--namespace) shift 2 ;;
      -*) shift ;;
      ${UNLOGGED}) return ;;
      *) [ "$("$git" rev-parse --git-dir)" -ef "$git_dir" ] && echo "$1"; return ;;
    esac
  done
}

list_files() (
  unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
  cd "$git_dir/.." && read -r start <"$own/start" || exit
  "$git" update-index -q --refresh
  export GIT_INDEX_FILE="$entry/index"
  cp "$git_dir/index" "$GIT_INDEX_FILE"
  # What the command may discard is stored, so that it can be compared with the files that have gone.
  [ "$1" = before ] && only= || only=--info-only
  "$git" ls-files -z --modified --others --exclude-standard |
    "$git" update-index --add --remove --replace $only -z --stdin
  "$git" diff-index --cached --no-renames -z "$start" -- >"$entry/draft" && mv "$entry/draft" "$entry/$1"
  rm -f "$GIT_INDEX_FILE"
) </dev/null >/dev/null 2>&1

command=$(logged "$@" 2>/dev/null)
[ -n "$command" ] || exec "$git" "$@"
n=$(($(ls "$own/log" 2>/dev/null | wc -l)))
until mkdir "$own/log/$n" 2>/dev/null; do
  if [ ! -d "$own/log/$n" ]; then
    # The repository is read-only, as in a sandbox. Of the commands that discard files, only this one would still work.
    [ "$command" = clean ] || exec "$git" "$@"
    echo "git clean cannot run while .git is read-only. Remove the files that you made with rm." >&2
    exit 1
  fi
  n=$((n + 1))
done
entry=$own/log/$n
list_files before
"$git" "$@"
code=$?
list_files after
exit $code
`;

/** These would lead git to another repository than the copy's, such as the one whose hook started Troupe. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|(INDEX|GRAFT|SHALLOW)_FILE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|QUARANTINE_PATH|NAMESPACE|PREFIX|CONFIG)$/;

const binOf = (gitDir: string): string => join(gitDir, "troupe", "bin");
const logOf = (gitDir: string): string => join(gitDir, "troupe", "log");
const tracesOf = (gitDir: string): string => join(gitDir, "troupe", "traces");

export async function addWrapper(gitDir: string): Promise<void> {
  for (const folder of [binOf(gitDir), logOf(gitDir), tracesOf(gitDir)]) await mkdir(folder, { recursive: true });
  await writeFile(join(binOf(gitDir), "git"), SCRIPT, { mode: 0o777 });
}

/** The environment of a command in a folder. If that is a copy, git there means the copy's own repository. */
export function envForGit(env: Environment, folder: string): Environment {
  const gitDir = join(folder, ".git");
  const bin = binOf(gitDir);
  if (!existsSync(bin)) return env;
  const kept = Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLE.test(name));
  return {
    ...Object.fromEntries(kept),
    PATH: env.PATH && `${bin}${delimiter}${env.PATH}`,
    GIT_TRACE2_EVENT: tracesOf(gitDir),
  };
}

const DISCARDING = /"event":"cmd_name".*"name":"(checkout|checkout-index|switch|restore|reset|clean|stash|read-tree)"/;

/** Adds an entry with no lists of files to the log, if a git that went past the script may have discarded something. */
export async function logTraced(folder: string): Promise<void> {
  const gitDir = join(folder, ".git");
  const files = ((await unlessMissing(readdir(tracesOf(gitDir)))) ?? []).map((name) => join(tracesOf(gitDir), name));
  for (const file of files) {
    const trace = (await unlessMissing(readFile(file, "utf8"))) ?? "";
    if (!DISCARDING.test(trace) || !trace.includes(`"worktree":${JSON.stringify(await realpath(folder))}`)) continue;
    const entry = join(logOf(gitDir), String(await countLogged(gitDir)));
    await mkdir(entry, { recursive: true });
    await writeFile(join(entry, "traced"), "");
    break;
  }
  for (const file of files) await rm(file, { force: true });
}

/** The mode and id of each file that differs from the copy's first commit. Both are zeros for one that is absent. */
export type FileStates = Map<RawPath, string>;

export const countLogged = async (gitDir: string): Promise<number> =>
  (await unlessMissing(readdir(logOf(gitDir))))?.length ?? 0;

interface LoggedCommand {
  before: FileStates;
  after: FileStates;
  /** It went past the script, so nothing is known of the files. */
  isTraced: boolean;
}

/** The files around each logged command from the `first` on. One that was killed may have discarded anything. */
export async function readLog(gitDir: string, first: number): Promise<LoggedCommand[]> {
  const read = async (n: number, name: string): Promise<FileStates> => {
    const text = (await unlessMissing(readFile(join(logOf(gitDir), String(n), name), "latin1"))) ?? "";
    const files = [...text.matchAll(/:\d+ (\d+) \w+ (\w+) \w+\0([^\0]+)\0/g)];
    return new Map(files.map(([, mode, id, path = ""]) => [path, `${mode} ${id}`]));
  };
  const commands = [];
  for (let n = first, count = await countLogged(gitDir); n < count; n++) {
    const isTraced = existsSync(join(logOf(gitDir), String(n), "traced"));
    commands.push({ before: await read(n, "before"), after: await read(n, "after"), isTraced });
  }
  return commands;
}
