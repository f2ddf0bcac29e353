import { gfm } from "@joplin/turndown-plugin-gfm";
import { Readability } from "@mozilla/readability";
import { parseHTML } from "linkedom";
import Turndown from "turndown";

const NO_TEXT = "script, style, noscript, template, svg, iframe, img:not([alt]), img[alt='']";
const TABLE_PARTS = /^(TABLE|THEAD|TBODY|TFOOT|TR|TH|TD)$/;
const BLOCKS = "pre, ul, ol, h1, h2, h3, h4, h5, h6, hr, blockquote, table";

/** A page's main text as Markdown. No script runs, and nothing that the page refers to is loaded. */
export function htmlText(html: string, url: string): string {
  const page = parse(html, url);
  const whole = page.body.innerHTML;
  // A class is how a block of code names its language.
  const article = new Readability(page, { keepClasses: true }).parse();
  const markdown = new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" })
    .use(gfm)
    .addRule("image", { filter: "img", replacement: (_, image) => `[Image: ${image.getAttribute("alt")}]` })
    // Turndown takes a `pre` for code only if it holds a `code`, which many manuals leave out.
    .addRule("pre", {
      filter: (node) => node.nodeName === "PRE" && node.firstChild?.nodeName !== "CODE",
      replacement: (_, node) => `\n\n\`\`\`\n${node.textContent?.trimEnd()}\n\`\`\`\n\n`,
    })
    // A Markdown table cannot hold blocks, and the plugin would leave such a table as HTML.
    .addRule("layout", {
      filter: (node) => TABLE_PARTS.test(node.nodeName) && Boolean(node.closest("table")?.querySelector(BLOCKS)),
      replacement: (content) => `\n\n${content}\n\n`,
    })
    .turndown(article?.content || whole);
  return article?.title ? `# ${article.title}\n\n${markdown}` : markdown;
}

function parse(html: string, url: string) {
  // Unlike a browser, this parser does not supply the tags that HTML lets a page leave out.
  const content = html.replace(/<\/?(html|head|body|!doctype)(\s[^>]*)?>/gi, "");
  const { document } = parseHTML(`<html><head></head><body>${content}</body></html>`);
  const title = document.querySelector("title");
  if (title) document.head.append(title);
  for (const element of document.querySelectorAll(NO_TEXT)) element.remove();
  for (const lineBreak of document.querySelectorAll("pre br")) lineBreak.replaceWith("\n");
  for (const link of document.querySelectorAll("a[href]")) {
    const target = link.getAttribute("href") ?? "";
    if (target.startsWith("#") || !URL.canParse(target, url)) link.removeAttribute("href");
    else link.setAttribute("href", new URL(target, url).href);
  }
  return document;
}
