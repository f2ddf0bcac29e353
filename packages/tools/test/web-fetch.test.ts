import type { RequestListener } from "node:http";
import { gzipSync } from "node:zlib";
import { isListed, proxyFor } from "@troupe/protocol";
import { serving } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { htmlText } from "../src/documents/html.ts";
import { isPublicAddress } from "../src/network/addresses.ts";
import { webFetch } from "../src/tools/web-fetch.ts";
import { approvalFor } from "../src/web/access.ts";
import { inProject, PNG } from "./in-project.ts";
import { CODE, localHost, MODEL, rigOf } from "./rig.ts";

const WEB = { ...CODE, groups: ["web" as const] };

/** Every name leads to loopback, so that no test can reach anything else. */
function browser(options: Partial<Parameters<typeof webFetch>[0]> = {}) {
  const lookups: string[] = [];
  const resolve = async (name: string) => {
    lookups.push(name);
    return [{ address: "127.0.0.1", family: 4 }];
  };
  const host = localHost({ tools: [webFetch({ env: {}, resolve, ...options })] });
  const rig = rigOf(host, {}, { mode: WEB, policy: { allow: ["web"] } });
  const fetch = (url: string, ...approvedHosts: string[]) =>
    rig.use("web_fetch", { url }, { policy: { approvedHosts } });
  return { ...rig, fetch, lookups };
}

async function fetched(listener: RequestListener, options = {}) {
  const { url, host } = await serving(listener);
  return browser(options).fetch(url, host);
}

describe("the rule for addresses", () => {
  const yes = { allow: ["web" as const], sandbox: false };

  it.each(["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"])(
    "%s is public",
    (address) => {
      expect(isPublicAddress(address)).toBe(true);
    },
  );

  it.each(
    `127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1
     255.255.255.255 :: ::1 ::7f00:1 fe80::1 fec0::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: x`.split(
      /\s+/,
    ),
  )("%s is not", (address) => {
    expect(isPublicAddress(address)).toBe(false);
  });

  it.each(["2130706433", "0x7f.1", "127.1", "[::1]", "[::ffff:127.0.0.1]", "localhost", "app.LOCALHOST.", "10.0.0.1"])(
    "%s asks even when the web is allowed",
    (host) => expect(approvalFor(new URL(`http://${host}/`), yes)?.host).toMatch(/:80$/),
  );

  it("approves a public host by name, which never opens a private address", () => {
    const url = new URL("https://docs.test/a");
    const strict = { allow: [], sandbox: false };
    const approved = { ...strict, approvedHosts: ["docs.test"] };
    expect(approvalFor(url, strict)?.host).toBe("docs.test");
    expect(approvalFor(url, yes, ["8.8.8.8"])).toBeUndefined();
    expect(approvalFor(url, approved, ["8.8.8.8"])).toBeUndefined();
    expect(approvalFor(new URL("https://www.docs.test/"), approved)?.host).toBe("www.docs.test");
    expect(approvalFor(url, approved, ["8.8.8.8", "10.0.0.1"])?.host).toBe("docs.test:443");
    expect(approvalFor(url, yes, [])?.why).toMatch(/Only the proxy/);
  });

  it("matches a list of hosts by whole labels, and by port if one is named", () => {
    const hosts = ["a.test", "A.test.", "xa.test", "x.a.test", "b.test", "x.y.b.test", "xb.test", "c.test", "d.test"];
    const listed = hosts.filter((host) => isListed(["a.test", "*.B.test", "c.test:80", "d.test:8080"], host, 80));
    expect(listed).toEqual(["a.test", "A.test.", "x.y.b.test", "c.test"]);
  });

  it("sends HTTPS through the proxy, but for NO_PROXY", () => {
    const env = { HTTPS_PROXY: "http://proxy.test", no_proxy: ".a.test, b.test,::1" };
    const urls = [
      "https://c.test",
      "http://c.test",
      "https://a.test",
      "https://x.b.test",
      "https://xb.test",
      "https://[::1]",
    ];
    expect(urls.filter((url) => proxyFor(new URL(url), env))).toEqual(["https://c.test", "https://xb.test"]);
  });
});

describe("web_fetch", () => {
  it("is small, and needs the mode's group", async () => {
    const { host, verdict } = browser();
    const spec = host.specs(WEB, MODEL).find(({ name }) => name === "web_fetch");
    expect(Buffer.byteLength(JSON.stringify(spec))).toBeLessThan(450);
    expect(await verdict("web_fetch", { url: "http://localhost/" }, { mode: CODE })).toBe("invalid");
    for (const url of ["file:///a.txt", "docs.test", "http://", "http://me:secret@localhost/"]) {
      expect(await verdict("web_fetch", { url })).toBe("invalid");
    }
  });

  it("looks no name up before it is approved", async () => {
    const { verdict, lookups } = browser();
    expect(await verdict("web_fetch", { url: "http://docs.test/" }, { policy: { allow: [] } })).toBe("asks");
    expect(lookups).toEqual([]);
  });

  it("judges the address behind a name, and connects to that very one", async () => {
    const { port, seen } = await serving((request, response) => response.end(request.headers.host));
    const url = `http://docs.test:${port}/`;
    const { fetch, run, call } = browser();
    expect(await fetch(url)).toMatchObject({ status: "denied", text: expect.stringContaining("(127.0.0.1)") });
    // A person approved the name, and only then did it turn out to be private.
    const named = call("web_fetch", { url }, { policy: { approvedHosts: ["docs.test"] } });
    expect((await run({ ...named, approved: true })).text).toMatch(/not fetched.*private/);
    expect(seen).toEqual([]);
    // No other resolver knows this name.
    expect(await fetch(url, `docs.test:${port}`)).toEqual({ status: "ok", text: `docs.test:${port}` });
  });

  it("has a proxy connect to the address that was judged", async () => {
    const proxy = await serving();
    const { fetch } = browser({ env: { HTTPS_PROXY: proxy.url } });
    expect((await fetch("https://docs.test/", "docs.test:443")).text).toMatch(/Cannot fetch.*403/);
    expect(proxy.seen).toEqual(["CONNECT 127.0.0.1:443"]);
  });

  it("follows a redirect only to a host that is approved", async () => {
    const other = await serving();
    const first = await serving(({ url }, response) =>
      response
        .writeHead(302, { location: { "/a": "/b", "/b": other.url, "/file": "file:///a.txt" }[`${url}`] ?? url })
        .end(),
    );
    const { fetch } = browser();
    expect((await fetch(`${first.url}a`, first.host)).text).toContain(`It redirects to ${other.url}, which was not`);
    expect(other.seen).toEqual([]);
    expect((await fetch(`${first.url}a`, first.host, other.host)).text).toBe(`[Redirected to ${other.url}]\nhello`);
    expect((await fetch(`${first.url}loop`, first.host)).text).toMatch(/more than 10 redirects/);
    expect((await fetch(`${first.url}file`, first.host)).text).toMatch(/not an http/);
  });

  it("reaches only the allowed hosts under the sandbox, whatever was approved", async () => {
    const other = await serving();
    const { url, host } = await serving((_, response) => response.writeHead(307, { location: other.url }).end());
    const { use } = browser();
    const within = (...allowHosts: string[]) =>
      use("web_fetch", { url }, { policy: { sandbox: true, allowHosts, approvedHosts: [host, other.host] } });
    expect(await within()).toMatchObject({ status: "denied", text: expect.stringContaining(`reach ${host}`) });
    expect(await within(host)).toMatchObject({
      status: "denied",
      text: expect.stringContaining(`reach ${other.host}`),
    });
    expect(other.seen).toEqual([]);
    expect(await within("127.0.0.1")).toMatchObject({ status: "ok" });
  });

  it("refuses a host that a deny rule names, also after a redirect", async () => {
    const other = await serving();
    const location = `http://localhost:${other.port}/`;
    const { url, host } = await serving((_, response) => response.writeHead(302, { location }).end());
    const deny = ["WebFetch(domain:localhost)"];
    const { call, policy } = await inProject({ ".claude/settings.json": JSON.stringify({ permissions: { deny } }) });
    const approved = { policy: { ...policy, approvedHosts: [host, `localhost:${other.port}`] } };
    expect((await call("web_fetch", { url }, approved)).text).toBe("localhost is off limits: a deny rule covers it.");
    expect(other.seen).toEqual([]);
  });

  it("keeps to its limits of size and time", async () => {
    const bomb = gzipSync(Buffer.alloc(11 * 2 ** 20, "a"));
    const zipped = await fetched((_, response) => response.setHeader("content-encoding", "gzip").end(bomb));
    expect(zipped.text).toMatch(/larger than 10 MB/);
    expect((await fetched((_, response) => response.write("a"), { limitSeconds: 0.05 })).text).toMatch(
      /took more than/,
    );
  });

  it("reads a page in its own encoding, and says what it cannot read", async () => {
    const typed = (type: string, body: Buffer | string, status = 200) =>
      fetched((_, response) => response.writeHead(status, { "content-type": type }).end(body));
    expect((await typed("text/html", Buffer.from('<meta charset="latin1"><p>caf\xe9\x85', "latin1"))).text).toBe(
      "café…",
    );
    expect((await typed("text/plain; charset=gbk", Buffer.from([0xc4, 0xe3]))).text).toBe("你");
    expect((await typed("application/json", '{"a":"<b>"}')).text).toBe('{"a":"<b>"}');
    expect((await typed("image/png", PNG)).images).toHaveLength(1);
    expect((await typed("application/zip", "PK\0\0")).text).toMatch(/not text.*application\/zip/);
    expect(await typed("text/plain", "No such page", 404)).toEqual({
      status: "error",
      text: "HTTP 404.\nNo such page",
    });
  });
});

describe("a page", () => {
  it("loses its navigation and scripts, and keeps its code, tables and links", () => {
    const prose = "<p>The function opens a file, and gives a handle that you must close when you are done.</p>".repeat(
      8,
    );
    const text = htmlText(
      `<!doctype html><html><head><title>Files</title><style>p{}</style></head><body>
       <nav><a href="/">MENU</a></nav><script>NOISE()</script>
       <main><h2>Opening</h2>${prose}<p>See <a href="../close">close</a>.</p>
       <pre><code class="language-js">open("a_b");</code></pre><pre>a = b * c\n  d</pre>
       <table><thead><tr><th>Flag</th><th>Means</th></tr></thead><tr><td>r</td><td>Read</td></tr></table></main>
       <footer>FOOTER</footer></body></html>`,
      "https://docs.test/api/open/",
    );
    expect(text).toMatch(/^# Files\n\n## Opening\n/);
    expect(text).toContain("[close](https://docs.test/api/close)");
    expect(text).toContain('```js\nopen("a_b");\n```\n\n```\na = b * c\n  d\n```');
    expect(text).toMatch(/\| r +\| Read +\|/);
    expect(text).not.toMatch(/MENU|NOISE|FOOTER|p\{/);
  });

  it.each([
    ["", ""],
    ["<pre><code>a<br>b</code></pre>", "```\na\nb\n```"],
    ["<table><tr><td>A</td><td><ul><li>B</li></ul></td></tr><tr><td>C</td></tr></table>", "A\n\n-   B\n\nC"],
    ["Just text", "Just text"],
    ["<p>One<p>Two", "One\n\nTwo"],
  ])("%j becomes %j", (html, text) => expect(htmlText(html, "https://docs.test/")).toBe(text));
});
