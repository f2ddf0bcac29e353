import type { Env } from "@troupe/project";
import { isListed, portOf } from "./hosts.ts";

/** The proxy that the environment names for a URL. As with providers, only HTTPS goes through one. */
export function proxyFor(url: URL, env: Env): string | undefined {
  const proxy = env.https_proxy || env.HTTPS_PROXY;
  if (!proxy || url.protocol !== "https:") return undefined;
  const exempt = (env.no_proxy || env.NO_PROXY || "").split(/[\s,]+/).filter(Boolean);
  const patterns = exempt.map((entry) => entry.replace(/^\*?\./, "")).flatMap((name) => [name, `*.${name}`]);
  if (exempt.includes("*") || isListed(patterns, url.hostname, portOf(url))) return undefined;
  if (/^https?:\/\//.test(proxy) && URL.canParse(proxy)) return proxy;
  throw new Error("HTTPS_PROXY must be a URL that starts with http:// or https://.");
}
