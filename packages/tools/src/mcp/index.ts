// For commands that manage servers outside a run. It loads the SDK, so import it lazily.
export { removeLogin } from "./logins.ts";
export { usesOAuth } from "./oauth.ts";
export { connectServers } from "./servers.ts";
export { signIn } from "./sign-in.ts";
