import { readFile, realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { locations } from "@troupe/project";
import type { Environment } from "@troupe/workspace";
import { loginsFolder } from "../mcp/logins.ts";

const IN_HOME = `.ssh .gnupg .netrc .git-credentials .pgpass .my.cnf .password-store .vault-token
  .aws .azure .kube .docker/config.json .terraform.d/credentials.tfrc.json
  .pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials .cache/huggingface/token
  .claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json
  .local/share/keyrings Library/Keychains`.split(/\s+/);
const IN_XDG_CONFIG = ["gcloud", "gh", "glab-cli", "git/credentials", "op"];
const IN_TROUPE_CONFIG = [".env", "config.json", "mcp_settings.json"];
/** These say where credentials are, for those who keep them somewhere else. */
const VARIABLES = `AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS
  CLOUDSDK_CONFIG AZURE_CONFIG_DIR KUBECONFIG GH_CONFIG_DIR GNUPGHOME SSH_AUTH_SOCK`.split(/\s+/);
/** These also name the registry that an install needs, so they are hidden only if they hold a credential. */
const REGISTRY_SETTINGS = [".npmrc", ".yarnrc.yml"];
const REGISTRY_CREDENTIAL = /(_auth|_authToken|_password|npmAuthToken|npmAuthIdent)\s*[=:]\s*["']?[^\s"'$]/;

export interface Hidden {
  /** The real path. */
  path: string;
  isFolder: boolean;
}

/** The files and folders of this user's that hold keys and passwords, Troupe's own among them. */
export async function findCredentials(env: Environment): Promise<Hidden[]> {
  const home = env.HOME || homedir();
  const paths = [
    ...IN_HOME.map((name) => join(home, name)),
    ...IN_XDG_CONFIG.map((name) => join(env.XDG_CONFIG_HOME || join(home, ".config"), name)),
    ...IN_TROUPE_CONFIG.map((name) => join(locations(env).configDir, name)),
    loginsFolder(env),
    ...VARIABLES.flatMap((name) => env[name]?.split(delimiter) ?? []).filter(isAbsolute),
  ];
  for (const path of REGISTRY_SETTINGS.map((name) => join(home, name))) {
    if (REGISTRY_CREDENTIAL.test(await readFile(path, "utf8").catch(() => ""))) paths.push(path);
  }
  // What we cannot find or open, a command cannot either.
  const found = await Promise.allSettled(
    paths.map(async (path) => ({ path: await realpath(path), isFolder: (await stat(path)).isDirectory() })),
  );
  return found.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
}
