import { emitKeypressEvents, type Interface, type Key as Keypress } from "node:readline";
import { plain } from "../../view/text.ts";

/** `name` is such as `enter`, `ctrl+a` or `shift+tab`; it is `text` or `paste` for what has a text. */
export interface Key {
  name: string;
  text?: string;
}

/** How long a lone Esc waits for the rest of a sequence. */
const ESCAPE_MS = 50;
const SHIFT_ENTER = "\x1b[13;2u";

function keyOf({ name, sequence = "", ctrl, meta, shift }: Keypress): Key {
  if (sequence === "\n" || sequence === SHIFT_ENTER || (name === "return" && meta)) return { name: "text", text: "\n" };
  if (name === "return") return { name: "enter" };
  if (name === "escape") return { name };
  if (!/\p{Cc}/u.test(sequence)) return { name: "text", text: plain(sequence) };
  return { name: [ctrl && "ctrl", meta && "alt", shift && "shift", name].filter(Boolean).join("+") };
}

/** Reads keys and pastes. Returns how to stop. */
export function readKeys(stdin: NodeJS.ReadStream, onKey: (key: Key) => void): () => void {
  let pasted: string[] | undefined;
  function onKeypress(_: unknown, keypress: Keypress): void {
    if (keypress.name === "paste-start") pasted = [];
    else if (keypress.name === "paste-end") {
      onKey({ name: "paste", text: plain((pasted ?? []).join("").replace(/\r\n?/g, "\n")) });
      pasted = undefined;
    } else if (pasted) pasted.push(keypress.sequence ?? "");
    else onKey(keyOf(keypress));
  }
  emitKeypressEvents(stdin, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  stdin.on("keypress", onKeypress);
  return () => void stdin.off("keypress", onKeypress).pause();
}
