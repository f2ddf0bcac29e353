import type { ComponentProps } from "react";

/** The ref for a box of text. While it has more than it shows, Tab stops at it, so that keys can scroll it in Safari too. */
export function scrolling(box: HTMLElement | null): (() => void) | undefined {
  if (!box) return undefined;
  const observer = new ResizeObserver(() => {
    if (box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  });
  for (const element of [box, ...box.children]) observer.observe(element);
  return () => observer.disconnect();
}

export const Pre = (props: ComponentProps<"pre">) => <pre ref={scrolling} {...props} />;
