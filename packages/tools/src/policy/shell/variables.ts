const SWITCH = /^[\w.,:*=-]*$/;
/** Other character sets change how bash reads the rest of a script. */
const LOCALE = /^(C|POSIX|\w+\.utf-?8)$/i;

const SWITCHES = `CI DEBUG VERBOSE LOG_LEVEL NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE TERM COLUMNS LINES PORT
  NODE_NO_WARNINGS PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONUTF8 PYTHONIOENCODING
  RUST_BACKTRACE RUST_LOG CARGO_TERM_COLOR CGO_ENABLED GOOS GOARCH GIT_TERMINAL_PROMPT`.split(/\s+/);

/** Variables, and the values of each, that choose neither the code that runs nor the data that it works on. */
const HARMLESS = new Map<string, RegExp>([
  ...SWITCHES.map((name) => [name, SWITCH] as const),
  ["LANG", LOCALE],
  ["LC_ALL", LOCALE],
  ["TZ", /^\w[\w/+-]*$/],
  ["NODE_ENV", /^(test|development)$/],
  ["PAGER", /^cat$/],
  ["GIT_PAGER", /^cat$/],
  ["GIT_EDITOR", /^(true|:)$/],
]);

/** For `NAME=value` as it is written, with any quotes around the value. */
export function isHarmless(assignment: string): boolean {
  const [, name = "", , value = ""] = /^(\w+)=(['"]?)(.*)\2$/.exec(assignment) ?? [];
  return HARMLESS.get(name)?.test(value) === true;
}
