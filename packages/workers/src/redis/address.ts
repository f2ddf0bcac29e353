import { UsageError } from "@troupe/protocol";
import type { RedisOptions } from "ioredis";

export interface Address {
  /** The URL without its password. */
  shown: string;
  options: Pick<RedisOptions, "host" | "port" | "db" | "username" | "password" | "tls">;
}

/** No error repeats the text, since one that is malformed may hold its password anywhere. */
export function parseAddress(text: string): Address {
  try {
    return addressOf(new URL(text.trim()));
  } catch {
    throw new UsageError(
      "The Redis URL must have the form redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS. " +
        "Percent-encode the punctuation in a password.",
    );
  }
}

function addressOf(url: URL): Address {
  const { protocol, hostname, port, pathname } = url;
  if (!/^rediss?:$/.test(protocol) || !hostname || !/^\/?\d*$/.test(pathname) || url.search || url.hash) {
    throw new TypeError("not a Redis URL");
  }
  const host = hostname.replace(/^\[|\]$/g, "");
  const isName = host === hostname && /[a-z]/i.test(host);
  // `redis://secret@host` is how redis-cli takes a password alone.
  const [username, password] = url.password ? [url.username, url.password] : ["", url.username];
  return {
    shown: `${protocol}//${url.host}${pathname}`,
    options: {
      host,
      port: Number(port || 6379),
      db: Number(pathname.slice(1)),
      username: decodeURIComponent(username),
      password: decodeURIComponent(password),
      tls: protocol === "rediss:" ? { servername: isName ? host : undefined } : undefined,
    },
  };
}
