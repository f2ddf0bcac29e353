import { TextDecoder } from "@exodus/bytes/encoding.js";
import { clip, type Outcome, type Policy } from "@troupe/protocol";
import sniffEncoding from "html-encoding-sniffer";
import { extract } from "../documents/extract.ts";
import { imageOf } from "../documents/image.ts";
import { reasonOf } from "../network/reason.ts";
import { ok, ToolError } from "../outcome.ts";
import { type Network, routeTo } from "./access.ts";
import { download, type Page } from "./download.ts";

const MAX_REDIRECTS = 10;
const MAX_ERROR_CHARS = 1000;

export interface FetchOptions extends Network {
  /** For the download, with all of its redirects. */
  limitSeconds: number;
}

/** Follows redirects for as long as the rules allow each address, and gives what it finds as text. */
export async function fetchPage(first: URL, policy: Policy, options: FetchOptions, stop: AbortSignal) {
  const limit = AbortSignal.timeout(options.limitSeconds * 1000);
  const signal = AbortSignal.any([stop, limit]);
  let url = first;
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const route = await routeTo(url, policy, options);
      if ("why" in route) {
        const lead = redirects > 0 ? `It redirects to ${url}, which was not fetched.` : "It was not fetched.";
        throw new ToolError(`${lead} ${route.why} Call web_fetch with that URL to ask the user.`);
      }
      const answer = await download(url, route, signal);
      if ("bytes" in answer) return await outcomeOf(answer, url, redirects > 0, stop);
      url = new URL(answer.location, url);
      if (!/^https?:$/.test(url.protocol)) throw new Error("it is not an http or https URL");
    }
    throw new Error(`there were more than ${MAX_REDIRECTS} redirects`);
  } catch (error) {
    if (error instanceof ToolError || stop.aborted) throw error;
    const reason = limit.aborted ? `it took more than ${options.limitSeconds} s` : reasonOf(error);
    throw new ToolError(`Cannot fetch ${url}: ${reason.replace(/\.$/, "")}.`);
  }
}

async function outcomeOf(page: Page, url: URL, moved: boolean, signal: AbortSignal): Promise<Outcome> {
  const lead = moved ? `[Redirected to ${url}]\n` : "";
  if (page.status >= 400) {
    const said = await textOf(page, url, signal).catch(() => "");
    return { status: "error", text: `${lead}HTTP ${page.status}.\n${clip(said, MAX_ERROR_CHARS)}`.trim() };
  }
  const image = imageOf(page.bytes, "The picture");
  if (image) return ok(`${lead}It is a picture.`, { images: [image] });
  return ok(lead + ((await textOf(page, url, signal)).trim() || "The page has no text. It may need JavaScript."));
}

async function textOf({ bytes, contentType }: Page, url: URL, signal: AbortSignal): Promise<string> {
  if (bytes.toString("latin1", 0, 5) === "%PDF-") return extract({ format: "pdf", bytes }, signal);
  const transportLayerEncodingLabel = /charset="?([\w-]+)/i.exec(contentType)?.[1];
  const encoding = sniffEncoding(bytes, { transportLayerEncodingLabel, defaultEncoding: "utf-8" });
  const text = new TextDecoder(encoding).decode(bytes);
  if (text.includes("\0")) throw new Error(`it is not text, but ${bytes.length} bytes of ${contentType || "data"}`);
  const isHtml = contentType ? /^[^;]*html/i.test(contentType) : /^\s*<(!doctype html|html)/i.test(text);
  return isHtml ? extract({ format: "html", bytes: Buffer.from(text), url: url.href }, signal) : text;
}
