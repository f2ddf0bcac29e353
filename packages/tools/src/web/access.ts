import type { LookupAddress } from "node:dns";
import { isIP } from "node:net";
import type { Env } from "@troupe/project";
import type { Policy } from "@troupe/protocol";
import { isListed, portOf, proxyFor } from "@troupe/protocol";
import { isPublicAddress, unbracketed } from "../network/addresses.ts";
import { ToolError } from "../outcome.ts";
import type { HostApproval } from "../tool.ts";

export interface Network {
  env: Env;
  deniedHosts?: readonly string[];
  resolve(hostname: string): Promise<LookupAddress[]>;
}

/** Where a request goes. It may connect to these addresses only, since they are the ones that were judged. */
export interface Route {
  /** None if only the proxy knows the name. */
  addresses: LookupAddress[];
  proxy: string | undefined;
}

type WebPolicy = Pick<Policy, "allow" | "approvedHosts" | "sandbox" | "allowHosts">;

/**
 * What a person has to approve before this URL is fetched, if anything. A public host is approved by its name, and a
 * private one by its name and port, so approving the first never opens the second. `addresses` are the host's, if known.
 */
export function approvalFor(url: URL, policy: WebPolicy, addresses?: readonly string[]): HostApproval | undefined {
  const { hostname } = url;
  const { approvedHosts = [] } = policy;
  const withPort = `${hostname}:${portOf(url)}`;
  if (approvedHosts.includes(withPort)) return undefined;
  const inside = (addresses ?? [unbracketed(hostname)].filter(isIP)).find((address) => !isPublicAddress(address));
  if (inside || /(^|\.)localhost\.?$/.test(hostname)) {
    const address = inside && inside !== unbracketed(hostname) ? ` (${inside})` : "";
    return { why: `${withPort} is on this machine or a private network${address}.`, host: withPort };
  }
  if (addresses?.length === 0) {
    return { why: `Only the proxy knows ${withPort}, so it may be on a private network.`, host: withPort };
  }
  if (policy.allow.includes("web") || approvedHosts.includes(hostname)) return undefined;
  return { why: `Pages from ${hostname} need approval.`, host: hostname };
}

/** How to reach the URL, or else the approval that it lacks. Throws if a deny rule or the sandbox forbids it. */
export async function routeTo(
  url: URL,
  policy: WebPolicy,
  { env, deniedHosts = [], resolve }: Network,
): Promise<Route | HostApproval> {
  const { sandbox, allowHosts = [] } = policy;
  if (deniedHosts.includes("*") || isListed(deniedHosts, url.hostname, portOf(url))) {
    throw new ToolError(`${url.hostname} is off limits: a deny rule covers it.`, "denied");
  }
  if (sandbox && !isListed(allowHosts, url.hostname, portOf(url))) {
    const allowed = allowHosts.join(", ") || "none";
    throw new ToolError(`The sandbox does not reach ${url.host}. The hosts of --allow-host are: ${allowed}.`, "denied");
  }
  // Looking a name up already tells its owner something, so that waits for the approval too.
  const byName = approvalFor(url, policy);
  if (byName) return byName;
  const proxy = proxyFor(url, env);
  const addresses = await resolve(unbracketed(url.hostname)).catch((error: NodeJS.ErrnoException) => {
    if (proxy) return [];
    throw new ToolError(`The host ${url.hostname} was not found (${error.code}).`);
  });
  const found = addresses.map(({ address }) => address);
  return approvalFor(url, policy, found) ?? { addresses, proxy };
}
