import { defineConfig } from "vitepress";
import { anchorOf, contents } from "../../scripts/lib/manual.mjs";
import { readJson } from "../../scripts/lib/repo.mjs";

const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export default defineConfig({
  title: "Troupe",
  description: readJson("package.json").description,
  base: process.env.DOCS_BASE ?? "/",
  srcDir: "pages",
  outDir: "dist",
  markdown: {
    anchor: { slugify: anchorOf },
    languageAlias: { mjs: "js" },
    attrs: { disable: true },
    config({ renderer: { rules }, utils }) {
      // Vue would take a batch's {{column}} for an expression of its own.
      rules.code_inline = (tokens, at) => `<code v-pre>${utils.escapeHtml(tokens[at].content)}</code>`;
      const { fence } = rules;
      rules.fence = (tokens, at, ...rest) => {
        const { info, content } = tokens[at];
        if (info !== "mermaid") return fence(tokens, at, ...rest);
        return `<pre class="mermaid" v-pre>${utils.escapeHtml(content)}</pre>`;
      };
    },
  },
  themeConfig: {
    search: { provider: "local" },
    sidebar: contents().map(({ part, pages }) => ({
      text: part,
      collapsed: false,
      items: pages.map(({ title, path }) => ({ text: capitalised(title), link: `/${path}` })),
    })),
  },
});
