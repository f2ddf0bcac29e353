import type { Ask, Decision } from "@troupe/protocol";
import { spelledOut, subjectOf, verbOf, type Wait } from "@troupe/view";
import { askedLines, callLine } from "../view/calls.ts";
import { oneLine } from "../view/text.ts";
import type { Key } from "./input/keys.ts";
import { type Item, menuRows, moved } from "./input/menu.ts";
import { type Block, type Look, note, truncate } from "./screen/look.ts";
import { pathOf } from "./transcript/entries.ts";

/** An Enter that comes sooner was not meant for what has only just appeared. */
const UNSEEN_MS = 500;

/** The choices below say as much, in the person's language. */
const OBVIOUS = /^(Edits|Commands|MCP calls) need approval\.$/;

/** `words` choose the option when they are all that is typed. */
type Option = Item<Decision> & { words: string[] };

function optionsOf(ask: Ask, { says }: Look): Option[] {
  if (ask.reason === "question") {
    return ask.suggestions.map(({ text, mode }) => ({
      label: oneLine(text),
      detail: mode && `→ ${oneLine(mode)}`,
      value: { type: "answer", text },
      words: [],
    }));
  }
  const always = (prefixes: string[]): Option => ({
    label: says.ask.always(oneLine(prefixes.join(", "))),
    value: { type: "approve", always: true },
    words: ["a", "always", "始终"],
  });
  return [
    { label: says.ask.once, value: { type: "approve" }, words: ["y", "yes", "ok", "是", "好", "允许"] },
    ...(ask.prefixes ? [always(ask.prefixes)] : []),
    { label: says.ask.deny, value: { type: "deny" }, words: ["n", "no", "否", "不", "拒绝"] },
  ];
}

/**
 * One approval or question, above the prompt. Only Enter decides, so no key that was meant for a message can approve
 * anything. What is typed is an option's number, a reason to refuse, or an answer.
 */
export class Asking {
  readonly wait: Wait;
  /** The prompt holds a message that was begun before this was asked. */
  behindMessage: boolean;
  #shownAt = Date.now();
  #selected = 0;

  constructor(wait: Wait, behindMessage: boolean) {
    this.wait = wait;
    this.behindMessage = behindMessage;
  }

  /** All that is to be decided on, for the scrollback. */
  readonly block: Block = (look) => {
    const { taskId, call, ask } = this.wait;
    const lines =
      ask.reason === "question"
        ? note("?", ask.question, "yellow")(look)
        : askedLines(call, { ...ask, why: ask.why.replace(OBVIOUS, "") }, look);
    const path = pathOf(taskId);
    return [...(path ? [look.paint("dim", look.says.subtask(path))] : []), ...lines];
  };

  /** What was decided, for a call whose result is in a transcript that is not in view. */
  receipt(decision: Decision): Block {
    return (look) => {
      const { says, words } = look;
      const { taskId, call } = this.wait;
      const who = pathOf(taskId) ? says.subtask(pathOf(taskId)) : says.rootTask;
      if (decision.type === "answer") return note("→", `${who}: ${decision.text}`, "dim")(look);
      const verdict = decision.type === "approve" ? says.ask.approved : words.outcome.denied;
      return [callLine(look.paint("dim", "→"), call, `${who} · ${verdict}`, look)];
    };
  }

  /** True if the key moved the selection. */
  press(key: Key, look: Look): boolean {
    const selected = moved(this.#selected, optionsOf(this.wait.ask, look).length, key);
    this.#selected = selected ?? this.#selected;
    return selected !== undefined;
  }

  /** What Enter decides, with this in the prompt. */
  decision(text: string, look: Look): Decision | undefined {
    if (!text && Date.now() - this.#shownAt < UNSEEN_MS) return undefined;
    this.#shownAt = Date.now();
    const { items, selected } = this.#menu(text, look);
    return items[selected]?.value;
  }

  rows(text: string, others: number, most: number, look: Look): string[] {
    const { paint, says, width } = look;
    const { taskId, call, ask } = this.wait;
    const subject = spelledOut(`${verbOf(call.name)} ${subjectOf(call)}`).replace(/\s+/g, " ");
    const title = ask.reason === "question" ? oneLine(ask.question) : says.ask.approve(truncate(subject, width / 2));
    const remarks = [pathOf(taskId) && says.subtask(pathOf(taskId)), others > 0 && says.ask.waiting(others)];
    const head = `${paint("bold", title)}  ${paint("dim", remarks.filter(Boolean).join(" · "))}`;
    if (this.behindMessage) return [head, paint("yellow", `  ${says.ask.afterMessage}`)];
    const { items, selected } = this.#menu(text, look);
    return [head, ...menuRows(items, selected, most - 1, look)];
  }

  #menu(text: string, look: Look): { items: Item<Decision>[]; selected: number } {
    const { ask } = this.wait;
    const options = optionsOf(ask, look);
    const items = options.map((option, index) => ({ ...option, label: `${index + 1}. ${option.label}` }));
    if (!text) return { items, selected: this.#selected };
    const named = options.findIndex(({ words }, index) => [`${index + 1}`, ...words].includes(text.toLowerCase()));
    if (named >= 0) return { items, selected: named };
    const typed: Item<Decision> =
      ask.reason === "question"
        ? { label: look.says.ask.ownAnswer, value: { type: "answer", text } }
        : { label: look.says.ask.denyBecause, value: { type: "deny", reason: text } };
    return { items: [...items, typed], selected: items.length };
  }
}
