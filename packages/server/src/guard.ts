import { createHash, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";

const digest = (text: string) => createHash("sha256").update(text).digest();
export const isToken = (offered: string | undefined, token: string) =>
  timingSafeEqual(digest(offered ?? ""), digest(token));

/**
 * Refuses a name that another site may have pointed at this machine, and a request that another site's page made.
 * Any port passes, so that a tunnel works.
 */
export const ownHostAndOrigin =
  (isOwn: (hostname: string) => boolean): MiddlewareHandler =>
  async (c, next) => {
    const host = c.req.header("host")?.toLowerCase() ?? "";
    if (!isOwn(host.replace(/:\d+$/, "").replace(/^\[(.*)\]$/, "$1"))) {
      return c.json({ error: "This server does not answer to that host name." }, 403);
    }
    const origin = c.req.header("origin");
    if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
      return c.json({ error: "This server answers only its own page." }, 403);
    }
    return next();
  };

/** A server that listens on every interface is reached by any of the machine's addresses. */
export function ownNames(host: string, more: readonly string[]): (hostname: string) => boolean {
  const names = new Set(["localhost", "127.0.0.1", "::1", host, ...more].map((name) => name.toLowerCase()));
  const everywhere = host === "0.0.0.0" || host === "::";
  return (hostname) => names.has(hostname) || (everywhere && isIP(hostname) !== 0);
}

/** A cookie will not do: browsers send it to every port of a host, and so to any other local server. */
export const needsToken =
  (token: string): MiddlewareHandler =>
  async (c, next) => {
    const bearer = /^Bearer (.+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
    if (isToken(bearer, token)) return next();
    const error = "This needs the token. Open the URL that Troupe printed.";
    return c.json({ error }, 401, { "www-authenticate": "Bearer" });
  };

export const strictHeaders = (frameAncestors: readonly string[]): MiddlewareHandler =>
  secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: ["'none'"],
      scriptSrc: ["'self'"],
      styleSrc: ["'self'"],
      connectSrc: ["'self'"],
      imgSrc: ["data:"],
      fontSrc: ["data:"],
      baseUri: ["'none'"],
      formAction: ["'none'"],
      frameAncestors: frameAncestors.length > 0 ? [...frameAncestors] : ["'none'"],
    },
    crossOriginResourcePolicy: frameAncestors.length > 0 ? "cross-origin" : "same-origin",
    xFrameOptions: false,
    strictTransportSecurity: false,
  });
