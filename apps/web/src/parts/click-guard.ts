// A click is aimed at what was there a moment ago. So a button with consequences takes none while it is new in its
// place, nor just after another such button was pressed. It says so with `aria-disabled`, which keeps its focus.

/** The longest double-click, by the default of Windows and macOS. */
const GUARD_MS = 500;

const buttons = new Map<HTMLElement, { place: string; timer?: number }>();

function placeOf(button: HTMLElement): string {
  const { x, y } = button.getBoundingClientRect();
  return `${Math.round(x)},${Math.round(y)}`;
}

function suspend(button: HTMLElement): void {
  clearTimeout(buttons.get(button)?.timer);
  button.setAttribute("aria-disabled", "true");
  const timer = window.setTimeout(() => button.removeAttribute("aria-disabled"), GUARD_MS);
  buttons.set(button, { place: placeOf(button), timer });
}

new MutationObserver(() => {
  for (const [button, { place }] of buttons) if (placeOf(button) !== place) suspend(button);
}).observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: ["hidden", "open"] });

// Whoever scrolls or resizes sees the buttons move.
function acceptPlaces(): void {
  for (const [button, state] of buttons) state.place = placeOf(button);
}
window.addEventListener("scroll", acceptPlaces, { capture: true });
window.addEventListener("resize", acceptPlaces);

function filterClick(this: HTMLElement, event: MouseEvent): void {
  // `detail` counts the clicks of a double-click, however slow the system allows it to be.
  if (this.hasAttribute("aria-disabled") || event.detail > 1) event.stopPropagation();
  else for (const button of buttons.keys()) suspend(button);
}

function filterKey(event: KeyboardEvent): void {
  if (event.repeat && event.key === "Enter") event.preventDefault();
}

/** The ref for a button with consequences. */
export function clickGuard(button: HTMLElement | null): (() => void) | undefined {
  if (!button) return undefined;
  button.addEventListener("click", filterClick);
  button.addEventListener("keydown", filterKey);
  suspend(button);
  return () => {
    clearTimeout(buttons.get(button)?.timer);
    buttons.delete(button);
  };
}
