import type { FromEditor, ToEditor } from "@troupe/server";
import { navigate } from "./hooks.ts";

const PROMPT = ".composer textarea";
const TARGETS = { newTask: PROMPT, history: "input[type=search]" };
const PATIENCE_MS = 3000;

/** On macOS these are the desktop editor's menu items, which do not reach into a frame. */
const EDITING: Record<string, string> = { c: "copy", x: "cut", v: "paste", a: "selectAll", z: "undo" };

// The server's policy says who may be the parent, and no message holds a secret.
const tell = (message: ToEditor) => window.parent.postMessage(message, "*");

const visible = (selector: string) =>
  [...document.querySelectorAll<HTMLTextAreaElement>(selector)].find((element) => element.checkVisibility());

/** Gives a page that is still loading the time to show the element. */
async function appearing(selector: string): Promise<HTMLTextAreaElement | undefined> {
  const deadline = performance.now() + PATIENCE_MS;
  do await new Promise((next) => setTimeout(next, 50));
  while (!visible(selector) && performance.now() < deadline);
  return visible(selector);
}

function atHome(selector: string): Promise<HTMLTextAreaElement | undefined> {
  navigate("");
  return appearing(selector);
}

async function insert(text: string): Promise<void> {
  const area = visible(PROMPT) ?? (await appearing(PROMPT)) ?? (await atHome(PROMPT));
  if (!area) return;
  const { length } = area.value;
  area.setRangeText(`${/[^\n]$/.test(area.value) ? "\n\n" : ""}${text}\n`, length, length, "end");
  area.dispatchEvent(new Event("input", { bubbles: true }));
  area.focus();
}

async function handle(message: FromEditor): Promise<void> {
  if (message.type === "show") (await atHome(TARGETS[message.what]))?.focus();
  if (message.type === "task") navigate(`tasks/${message.id}`);
  if (message.type === "insert") await insert(message.text);
  if (message.type === "theme") document.documentElement.dataset.theme = message.theme;
}

function pressed(event: KeyboardEvent): void {
  const { ctrlKey, metaKey, shiftKey } = event;
  const key = event.key.toLowerCase();
  const editing = metaKey && !shiftKey && navigator.userAgent.includes("Electron") && EDITING[key];
  if (key === "f1" || (key === "p" && (/Mac/.test(navigator.userAgent) ? metaKey : ctrlKey))) {
    event.preventDefault();
    tell({ type: "palette", of: key === "p" && !shiftKey ? "files" : "commands" });
  } else if (editing && document.execCommand(editing)) event.preventDefault();
}

function clicked(event: MouseEvent): void {
  const link = (event.target as Element).closest<HTMLAnchorElement>("a[target=_blank]");
  if (!link) return;
  event.preventDefault();
  tell({ type: "open", url: link.href });
}

/** Lets the editor that frames the page open a task in it, and add to its prompt. */
export function joinEditor(): void {
  window.addEventListener("message", ({ source, data }) => source === window.parent && handle(data));
  window.addEventListener("hashchange", () => tell({ type: "moved", hash: location.hash }));
  window.addEventListener("keydown", pressed);
  window.addEventListener("click", clicked);
  tell({ type: "ready" });
}
