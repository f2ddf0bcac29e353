import type { Decision } from "@troupe/protocol";
import type { Runtime } from "@troupe/runtime";
import type { Key } from "./input/keys.ts";
import { type Item, menuRows, moved } from "./input/menu.ts";
import type { Block, Look } from "./screen/look.ts";
import type { Topic } from "./topics.ts";
import { pathOf } from "./transcript/entries.ts";

/** An Enter that comes sooner was not meant for what has only just appeared. */
const UNSEEN_MS = 500;

/**
 * One approval, question or review, above the prompt. Only Enter decides, so no key that was meant for a message can
 * approve anything. What is typed is an option's number, a reason, or an answer.
 */
export class Asking {
  readonly topic: Topic;
  /** The prompt holds a message that was begun before this was asked. */
  behindMessage: boolean;
  /** What is to be decided on has not been printed yet, so nothing can be decided. */
  loading = true;
  #shownAt = 0;
  #selected = 0;

  constructor(topic: Topic, behindMessage: boolean) {
    this.topic = topic;
    this.behindMessage = behindMessage;
  }

  async show(runtime: Runtime, print: (block: Block) => void): Promise<void> {
    const path = pathOf(this.topic.taskId);
    try {
      const block = await this.topic.load(runtime);
      print((look) => [...(path ? [look.paint("dim", look.says.subtask(path))] : []), ...block(look)]);
    } finally {
      this.loading = false;
      this.#shownAt = Date.now();
    }
  }

  receipt(decision: Decision): Block {
    const path = pathOf(this.topic.taskId);
    return (look) => this.topic.receipt(decision, path ? look.says.subtask(path) : look.says.rootTask)(look);
  }

  /** True if the key moved the selection. */
  press(key: Key, look: Look): boolean {
    const selected = moved(this.#selected, this.topic.options(look).length, key);
    this.#selected = selected ?? this.#selected;
    return selected !== undefined;
  }

  /** What Enter decides, with this in the prompt. */
  decision(text: string, look: Look): Decision | undefined {
    if (!text && Date.now() - this.#shownAt < UNSEEN_MS) return undefined;
    this.#shownAt = Date.now();
    const { items, selected } = this.#menu(text, look);
    const decision = items[selected]?.value;
    // An option that needs a text stays marked, so that another Enter does not choose the first.
    if (!decision) this.#selected = selected;
    return decision;
  }

  rows(text: string, others: number, most: number, look: Look): string[] {
    const { paint, says } = look;
    if (this.loading) return [];
    const path = pathOf(this.topic.taskId);
    const remarks = [path && says.subtask(path), others > 0 && says.ask.waiting(others)];
    const head = `${paint("bold", this.topic.title(look))}  ${paint("dim", remarks.filter(Boolean).join(" · "))}`;
    if (this.behindMessage) return [head, paint("yellow", `  ${says.ask.afterMessage}`)];
    const { items, selected } = this.#menu(text, look);
    return [head, ...menuRows(items, selected, most - 1, look)];
  }

  #menu(text: string, look: Look): { items: Item<Decision | undefined>[]; selected: number } {
    const options = this.topic.options(look);
    const items = options.map((option, index) => ({ ...option, label: `${index + 1}. ${option.label}` }));
    if (!text) return { items, selected: this.#selected };
    const named = options.findIndex(({ words }, index) => [`${index + 1}`, ...words].includes(text.toLowerCase()));
    if (named >= 0) return { items, selected: named };
    return { items: [...items, this.topic.typed(text, look)], selected: items.length };
  }
}
