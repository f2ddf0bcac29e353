import { UsageError } from "./errors.ts";

export const portOf = ({ port, protocol }: URL): number => Number(port) || (protocol === "https:" ? 443 : 80);

/** Whether one of these `HostPattern`s covers the host. One without a port covers every port. */
export function isListed(patterns: readonly string[], hostname: string, port: number): boolean {
  const host = hostname.toLowerCase().replace(/\.$/, "");
  return patterns.some((pattern) => {
    const name = pattern.toLowerCase().replace(new RegExp(`:${port}$`), "");
    return name.startsWith("*.") ? host.endsWith(name.slice(1)) : host === name;
  });
}

/** Whether the address of a page is on a host that the pattern covers. `*` covers all. */
export function isHostListed(pattern: string, address: string): boolean {
  const url = URL.parse(address);
  return !url || pattern === "*" || isListed([pattern], url.hostname, portOf(url));
}

/** The proxy that the environment names for a URL. Only HTTPS goes through one. */
export function proxyFor(url: URL, env: Readonly<Record<string, string | undefined>>): string | undefined {
  const proxy = env.https_proxy?.trim() || env.HTTPS_PROXY?.trim();
  if (!proxy || url.protocol !== "https:") return undefined;
  const exempt = (env.no_proxy || env.NO_PROXY || "").split(/[\s,]+/).filter(Boolean);
  // A name covers its subdomains, and an IPv6 address may be written without its brackets.
  const patterns = exempt
    .map((entry) => entry.replace(/^\*?\./, ""))
    .flatMap((name) => [name, `*.${name}`, `[${name}]`]);
  if (exempt.includes("*") || isListed(patterns, url.hostname, portOf(url))) return undefined;
  if (/^https?:\/\//.test(proxy) && URL.canParse(proxy)) return proxy;
  throw new UsageError("HTTPS_PROXY must be a URL that starts with http:// or https://.");
}
