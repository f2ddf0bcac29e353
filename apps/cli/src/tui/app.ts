import { skillsFor } from "@troupe/project";
import { type Decision, firstChars } from "@troupe/protocol";
import { oneLine } from "../view/text.ts";
import { Asking } from "./asking.ts";
import type { Controller } from "./controller.ts";
import { Completer, commandItem } from "./input/completion.ts";
import type { History } from "./input/history.ts";
import type { Key } from "./input/keys.ts";
import { Prompt } from "./input/prompt.ts";
import { type Intent, intentOf } from "./intent.ts";
import { promptLister } from "./mcp-prompts.ts";
import { quit } from "./quit.ts";
import { FIXED_ROWS, type Panel, type Scene } from "./screen/frame.ts";
import type { Look } from "./screen/look.ts";
import type { View } from "./screen/terminal.ts";
import { runShell } from "./shell.ts";
import { isSlash, nextMode, SLASH } from "./slash.ts";
import { statusOf } from "./status.ts";
import { type Topic, topicsOf } from "./topics.ts";
import { activityRows, asideRows, startingRows } from "./transcript/activity.ts";

/** Longer than the pause before a held key starts to repeat, which is 660 ms on X11. */
const REPEAT_MS = 700;

/** Whom the text in the prompt was begun for: a task, and perhaps a call that waits. */
interface Addressee {
  subtaskId: string | undefined;
  asking?: Asking;
  /** The text was kept back, and the person was told whom it would reach now. */
  wasKept?: boolean;
}

/** Says what each key means, and what the screen shows. */
export class App implements View {
  readonly #ui: Controller;
  readonly #history: History;
  readonly #prompt: Prompt;
  #asking: Asking | undefined;
  #mayQuit = false;
  #addressee: Addressee = { subtaskId: undefined };
  /** When Enter was pressed, if it was the last key. */
  #enteredAt = 0;

  constructor(ui: Controller, history: History) {
    this.#ui = ui;
    this.#history = history;
    const refresh = () => {
      this.#prompt.refresh();
      ui.terminal.redraw();
    };
    const mcpPrompts = promptLister(ui, refresh);
    const commands = () => [
      ...Object.entries(ui.says.commands).map(([name, what]) => commandItem(name, what)),
      ...[...ui.project.commands, ...skillsFor(ui.project, ui.mode), ...mcpPrompts()]
        .filter(({ name }) => !isSlash(name))
        .map(({ name, description }) => commandItem(name, description)),
    ];
    const completer = new Completer(ui.project, commands, refresh);
    this.#prompt = new Prompt(completer, history.prompts);
  }

  /** Does something that may fail. If it does, the person hears why, and gets back what they had typed. */
  attempt(work: () => unknown, typed = ""): void {
    void (async () => work())()
      .catch((error) => {
        this.#ui.complain(error);
        this.#offer(typed);
      })
      .finally(() => this.#ui.terminal.redraw());
  }

  scene(look: Look, height: number): Scene {
    const { session, printer, dialog, aside } = this.#ui;
    const room = height - FIXED_ROWS;
    const panel = dialog?.panel(look, room) ?? this.#panel(look, room);
    const { recording, running, starting } = session;
    const activity = recording && printer ? activityRows(recording, printer, running, look) : [""];
    return {
      activity: [...(starting ? startingRows(look) : activity), ...(aside ? asideRows(aside, look) : [])],
      panel,
      status: this.#mayQuit ? [look.paint("yellow", look.says.quitAgain), ""] : statusOf(this.#ui, look),
    };
  }

  press(key: Key): void {
    const ui = this.#ui;
    const { look } = ui.terminal;
    const mayQuit = this.#mayQuit;
    const prompt = this.#prompt;
    this.#mayQuit = false;
    ui.bell.silence();
    const isRepeat = Date.now() - this.#enteredAt < REPEAT_MS;
    this.#enteredAt = key.name === "enter" ? Date.now() : 0;
    if (!prompt.text) this.#addressee = { subtaskId: ui.subtaskId, asking: this.#asking };
    if (ui.dialog) ui.dialog.press(key, look);
    else if (key.name === "ctrl+c") this.#cancel(mayQuit);
    else if (key.name === "ctrl+d" && !prompt.text) this.attempt(() => quit(ui));
    else if (key.name === "escape" && !prompt.completing) this.#escape();
    else if (key.name === "shift+tab") this.attempt(() => nextMode(ui));
    else if (key.name === "ctrl+t") this.attempt(() => this.#chooseTask());
    else if (key.name === "ctrl+r") this.attempt(() => this.#searchHistory());
    else if (!prompt.text && this.#asking?.press(key, look)) return;
    else if (prompt.press(key, look)) this.#enter(look, isRepeat);
    if (this.#asking && !prompt.text) this.#asking.behindMessage = false;
  }

  /** Never in place of what the person has typed since. */
  #offer(text: unknown): void {
    if (typeof text === "string" && !this.#prompt.text) this.#prompt.set(text);
  }

  #cancel(mayQuit: boolean): void {
    const { session, aside } = this.#ui;
    if (this.#prompt.text) this.#prompt.set("");
    else if (mayQuit) this.#ui.close();
    else if (aside) aside.stop();
    else {
      // Whoever only looks in on a task must be able to leave by this key without stopping it.
      if (session.busy && !session.runsElsewhere) this.attempt(() => session.interrupt());
      this.#mayQuit = true;
    }
  }

  #escape(): void {
    const { session, subtaskId, aside } = this.#ui;
    if (aside) aside.stop();
    else if (subtaskId && session.root) {
      this.#ui.stepInto(session.root.id);
      this.#addressee.subtaskId = undefined;
    } else if (session.busy) this.attempt(() => session.interrupt());
  }

  async #chooseTask(): Promise<void> {
    const before = this.#ui.subtaskId;
    await SLASH.tasks(this.#ui, "");
    if (this.#ui.subtaskId !== before) this.#addressee.subtaskId = this.#ui.subtaskId;
  }

  /** Why the text in the prompt would now reach another than the one it was begun for, if it would. */
  #misdirection(): string | undefined {
    const { says, subtaskId, session } = this.#ui;
    const { asking, subtaskId: meant } = this.#addressee;
    if (asking) return asking === this.#asking ? undefined : says.notSent.call(asking.topic.taskId);
    const rootId = session.root?.id ?? "";
    return meant === subtaskId ? undefined : says.notSent.task(meant ?? rootId, subtaskId ?? rootId);
  }

  async #searchHistory(): Promise<void> {
    const prompts = [...new Set(this.#history.prompts.toReversed())];
    const items = prompts.map((value) => ({ label: oneLine(firstChars(value, 500)), value }));
    const chosen = await this.#ui.choose({ title: this.#ui.says.pick.history, items: () => items });
    if (chosen) this.#prompt.set(chosen);
  }

  #enter(look: Look, isRepeat: boolean): void {
    const ui = this.#ui;
    const typed = this.#prompt.text;
    const whole = this.#prompt.wholeText;
    const intent = intentOf(ui, typed, whole);
    // An answer or a reason may well be a path, such as /tmp.
    if (intent.type === "message" || (intent.type === "unknown" && this.#isDeciding)) {
      this.#send(look, isRepeat);
      return;
    }
    this.#prompt.set("");
    if (intent.type !== "slash") this.#remember(whole.trim());
    if (intent.type === "unknown") ui.complain(ui.says.unknownCommand(intent.name));
    else if (intent.type === "slash")
      this.attempt(async () => this.#offer(await SLASH[intent.name](ui, intent.argument)));
    else if (intent.command) this.attempt(() => runShell(ui, intent.command), typed);
  }

  /** Enter would settle what is being asked. */
  get #isDeciding(): boolean {
    return this.#asking !== undefined && !this.#asking.behindMessage;
  }

  #send(look: Look, isRepeat: boolean): void {
    const ui = this.#ui;
    const { session } = ui;
    const { text: typed, wholeText } = this.#prompt;
    const text = wholeText.trim();
    const asking = this.#isDeciding ? this.#asking : undefined;
    // A second press, or a key that is held, neither decides what came next nor sends what was just kept back.
    if (isRepeat && (text ? this.#addressee.wasKept : this.#asking)) return;
    if (asking?.loading) return;
    const misdirection = text && this.#misdirection();
    if (misdirection) {
      this.#addressee = { subtaskId: ui.subtaskId, wasKept: true };
      ui.complain(misdirection);
      return;
    }
    this.#prompt.set("");
    if (asking) {
      const decision = asking.decision(text, look);
      if (decision) this.attempt(() => this.#decide(asking, decision), typed);
    } else if (text) {
      // With its space, so that it is still a message when it is recalled.
      this.#remember(intentOf(ui, text).type === "message" ? text : ` ${text}`);
      this.attempt(() => session.say(text, ui.subtaskId), typed);
    } else if (session.stopped) this.attempt(() => session.goOn());
  }

  #remember(text: string): void {
    this.#history.add(text).catch((error) => this.#ui.warn(error.message));
  }

  async #decide(asking: Asking, decision: Decision): Promise<void> {
    const ui = this.#ui;
    const { taskId, callId } = asking.topic;
    await ui.session.decide(taskId, callId, decision);
    if (taskId !== ui.printer?.taskId) ui.print(asking.receipt(decision));
  }

  #panel(look: Look, room: number): Panel {
    const { recording, running } = this.#ui.session;
    const topics = recording && running ? topicsOf(recording.head) : [];
    const asking = this.#ask(topics);
    const { text } = this.#prompt;
    const intent = intentOf(this.#ui, text);
    const placeholder = look.says.placeholder[this.#placeholder()];
    const panel = this.#prompt.panel({ placeholder, hint: this.#hint(intent, look) }, look, room);
    if (!asking) return panel;
    const head = asking.rows(
      intent.type === "shell" || intent.type === "slash" ? "" : text.trim(),
      topics.length - 1,
      room - panel.field.rows.length,
      look,
    );
    return { ...panel, head, urgent: true };
  }

  #hint(intent: Intent, { paint, says }: Look): string | undefined {
    if (intent.type === "shell") return paint("magenta", says.hint.shell);
    return intent.type === "unknown" && !this.#isDeciding
      ? paint("red", says.hint.unknownCommand(intent.name))
      : undefined;
  }

  /** Stays with one topic until it is settled, so that nothing changes under the person's hand. */
  #ask(topics: Topic[]): Asking | undefined {
    if (topics.some(({ request }) => request === this.#asking?.topic.request)) return this.#asking;
    const ui = this.#ui;
    const { printer } = ui;
    const topic = topics.find(({ taskId }) => taskId === printer?.taskId) ?? topics[0];
    const asking = topic && new Asking(topic, this.#prompt.text !== "");
    this.#asking = asking;
    if (asking) this.attempt(() => asking.show(ui.session.runtime, (block) => ui.print(block)));
    if (topic && topic.taskId === printer?.taskId) printer.asked.add(topic.callId);
    return asking;
  }

  #placeholder(): keyof Look["says"]["placeholder"] {
    const { session, subtaskId } = this.#ui;
    if (this.#asking) return this.#asking.topic.kind;
    if (subtaskId) return "subtask";
    if (session.busy) return "busy";
    if (session.stopped) return "stopped";
    return session.root ? "reply" : "first";
  }
}
