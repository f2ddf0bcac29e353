import { onContentUpdated, useData, withBase } from "vitepress";
import DefaultTheme from "vitepress/theme";

let loaded;

/** Mermaid is several megabytes, so only a page with a diagram loads it. */
function loadMermaid() {
  loaded ??= new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src: withBase("/mermaid.js"), onload }));
  });
  return loaded.then(() => globalThis.mermaid);
}

export default {
  extends: DefaultTheme,
  setup() {
    const { isDark } = useData();
    onContentUpdated(async () => {
      if (!document.querySelector(".mermaid")) return;
      const mermaid = await loadMermaid();
      mermaid.initialize({ startOnLoad: false, theme: isDark.value ? "dark" : "neutral" });
      await mermaid.run();
    });
  },
};
