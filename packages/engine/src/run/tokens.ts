// Finds the secrets in an environment by the names of their variables.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { unescape as percentDecode } from "node:querystring";

/** Words that mark a secret wherever they stand in a name, as in `PGPASSWORD` or `GH_TOKEN_WORK`. */
const SECRET_WORD =
  /(TOKENS?|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(API|ACCESS|PRIVATE)[_-]?KEYS?)([_-]|\d*$)/i;
/** Words that mark one only at the end, since `SSH_AUTH_SOCK` and `GIT_CONFIG_KEY_0` hold none. */
const SECRET_ENDING = /[_-](KEY|PASS|PWD|PAT|JWT|AUTH|AUTHORIZATION|COOKIE|DSN|HEADERS?|WEBHOOK([_-]URL)?)$/i;
/** A name with such an ending says something about a secret, such as where it is kept. */
const ABOUT_A_SECRET = /(?<!WEBHOOK)[_-](FILE|PATH|DIR|URL|URI|ENDPOINT|HOST|NAME|ID|TYPE|STORE|HELPER|COMMAND)$/i;

/** A header's value of this length counts as a secret whatever the header is called. `application/json` is shorter. */
const LONG_HEADER_VALUE = 20;

const isSecretName = (name: string): boolean =>
  (SECRET_WORD.test(name) || SECRET_ENDING.test(`_${name}`)) && !ABOUT_A_SECRET.test(name);

/** The secrets in a variable: its value, if its name says so, and the parts that a program may print by themselves. */
export function tokensIn(name: string, value: string): string[] {
  const password = /^[\w+.-]+:\/\/[^\s/:@]*:([^\s/]+)@/.exec(value)?.[1];
  const inUrl = password ? [password, percentDecode(password)] : [];
  const isPath = () => isAbsolute(value) && existsSync(value);
  if (!isSecretName(name) || name === "PWD" || isPath()) return inUrl;
  // A file is shown with line numbers, so a PEM key is known by its lines too.
  const lines = value.match(/^[\w+/=-]{32,}$/gm) ?? [];
  return [value, ...inUrl, ...lines, ...(/HEADERS?$/i.test(name) ? inHeaders(value) : [])];
}

/** The credentials in a list such as `authorization=Bearer%20abc,x-team=def`. */
function inHeaders(list: string): string[] {
  return [...list.matchAll(/([\w-]+)\s*[=:]\s*([^,\n]+)/g)].flatMap(([, header = "", value = ""]) =>
    inHeader(header, value),
  );
}

/** The credential in one header, if its name or its length says that it holds one. */
export function inHeader(header: string, value: string): string[] {
  const credential = value.trim().replace(/^(Bearer|Basic|Token)( |%20)/i, "");
  // A referrer is the address of a project, which its own files are full of.
  const isLong = credential.length >= LONG_HEADER_VALUE && !/referer$/i.test(header);
  return isSecretName(header) || isLong ? [credential, percentDecode(credential)] : [];
}
