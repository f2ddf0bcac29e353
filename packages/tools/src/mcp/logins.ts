import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Env, locations } from "@troupe/project";
import { hashOf, ifMissing, type Secret, writeFileAtomic } from "@troupe/workspace";
import * as z from "zod";

/** Masking anything shorter would cut ordinary words out of text. */
const SHORTEST_SECRET = 12;

/** What signing in to one server gave. The SDK adds fields of its own, which it needs back. */
const Login = z.object({
  redirectUrl: z.string(),
  client: z.looseObject({ client_id: z.string(), client_secret: z.string().optional() }),
  tokens: z.looseObject({ access_token: z.string(), token_type: z.string(), refresh_token: z.string().optional() }),
});
export type Login = z.infer<typeof Login>;

export const loginsFolder = (env: Env): string => join(locations(env).configDir, "mcp-logins");

/** By URL and not by name, so that a project's server of the same name gets no token. */
const fileOf = (env: Env, url: string): string => join(loginsFolder(env), `${hashOf(new URL(url).href)}.json`);

/** A file that cannot be read counts as no login: signing in again replaces it. */
const readFrom = (file: string): Promise<Login | undefined> =>
  readFile(file, "utf8")
    .then((text) => Login.parse(JSON.parse(text)))
    .catch(() => undefined);

export const readLogin = (env: Env, url: string): Promise<Login | undefined> => readFrom(fileOf(env, url));

export async function saveLogin(env: Env, url: string, login: Login): Promise<void> {
  await mkdir(loginsFolder(env), { recursive: true, mode: 0o700 });
  // The atomic write keeps the mode of the file that it replaces.
  await writeFile(fileOf(env, url), "", { flag: "a", mode: 0o600 });
  await writeFileAtomic(fileOf(env, url), JSON.stringify(login));
}

/** False if there was none. */
export const removeLogin = async (env: Env, url: string): Promise<boolean> =>
  (await rm(fileOf(env, url)).then(() => true, ifMissing)) ?? false;

export const secretsOf = ({ client, tokens }: Login): Secret[] =>
  [tokens.access_token, tokens.refresh_token, client.client_secret].flatMap((value) =>
    value && value.length >= SHORTEST_SECRET ? [{ name: "MCP_TOKEN", value }] : [],
  );

/** Those of every server, and not only the project's, since a command can print any of them. */
export async function savedSecrets(env: Env): Promise<Secret[]> {
  const names = await readdir(loginsFolder(env)).catch(() => []);
  const logins = await Promise.all(names.map((name) => readFrom(join(loginsFolder(env), name))));
  return logins.flatMap((login) => (login ? secretsOf(login) : []));
}
