import { UsageError } from "@troupe/protocol";
import { entryOf } from "./presets.ts";

/** By URL: the headers of each request to that URL or below it. A value may hold `${env:NAME}`. */
export type CustomHeaders = Readonly<Record<string, Readonly<Record<string, string>>>>;

type Env = Readonly<Record<string, string | undefined>>;

const VARIABLE = /\$\{env:(\w+)\}/g;

/** Every header, with its variables filled in as far as they are set. */
export const expandHeaders = (headers: CustomHeaders, env: Env) =>
  Object.entries(headers).flatMap(([url, byName]) =>
    Object.entries(byName).map(([name, written]) => ({
      url,
      name,
      variables: [...written.matchAll(VARIABLE)].map(([, variable = ""]) => variable),
      value: written.replace(VARIABLE, (_, variable) => entryOf(env, variable)?.trim() ?? ""),
    })),
  );

function isUnder(target: URL, url: string): boolean {
  const { origin, pathname } = new URL(url);
  return target.origin === origin && `${target.pathname}/`.startsWith(pathname.replace(/\/?$/, "/"));
}

/** The headers for one request, of which those of the longest URL win. An error names the header, never its value. */
export function headersFor(target: URL, headers: CustomHeaders, env: Env): Record<string, string> {
  const entries = expandHeaders(headers, env)
    .filter(({ url }) => isUnder(target, url))
    .sort((a, b) => a.url.length - b.url.length)
    .map(({ name, variables, value }) => {
      const unset = variables.find((variable) => !entryOf(env, variable)?.trim());
      if (unset) throw new UsageError(`The header ${name} needs ${unset}, which is not set.`);
      if (/[^ -~]/.test(value))
        throw new UsageError(`The header ${name} holds a line break, or text that is not ASCII.`);
      return [name.toLowerCase(), value];
    });
  return Object.fromEntries(entries);
}
