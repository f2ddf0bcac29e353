import type { Env, Project } from "@troupe/project";
import { type ModelChoice, messageOf, type Summary, summarise, type TroupeEvent, UsageError } from "@troupe/protocol";
import type { RunOptions, Runtime } from "@troupe/runtime";
import type { Models } from "../models.ts";
import { oneLine } from "../view/text.ts";
import { Conversation } from "./conversation.ts";
import { type Choose, Chooser } from "./input/chooser.ts";
import { type Block, note, spaced, truncate } from "./screen/look.ts";
import type { Terminal } from "./screen/terminal.ts";
import { ending, pathOf } from "./transcript/entries.ts";
import { Printer } from "./transcript/printer.ts";

/** All that is made from the user's settings and keys. */
interface Loaded {
  runtime: Runtime;
  project: Project;
  models: Models;
}

export interface Setting extends Loaded {
  terminal: Terminal;
  /** The process's variables, without those of the user's `.env`. */
  shellEnv: Env;
  load(): Promise<Loaded>;
  options: RunOptions & { id?: string };
}

/** The terminal UI's state: a session, the one of its tasks that is in view, and perhaps a dialog. */
export class Controller {
  readonly terminal: Terminal;
  readonly shellEnv: Env;
  project: Project;
  models: Models;
  readonly session: Conversation;
  /** Settles when the person quits. */
  readonly left: Promise<void>;
  quit: () => void = () => {};
  printer: Printer | undefined;
  dialog: Pick<Chooser<unknown>, "press" | "panel"> | undefined;
  readonly #warned = new Set<string>();
  readonly #load: Setting["load"];
  /** The last request failed for a bad key or the like. */
  #outage = false;

  constructor({ terminal, runtime, project, models, options, shellEnv, load }: Setting) {
    this.shellEnv = shellEnv;
    this.#load = load;
    this.terminal = terminal;
    this.project = project;
    this.models = models;
    this.left = new Promise((resolve) => {
      this.quit = resolve;
    });
    this.session = new Conversation(runtime, options, {
      event: (event) => this.#take(event),
      ended: (summary) => this.#ended(summary),
      failed: (error) => this.complain(error),
    });
  }

  get says() {
    return this.terminal.theme.says;
  }

  /** The id of the subtask in view, if it is one. */
  get subtaskId(): string | undefined {
    const id = this.printer?.taskId;
    return id === this.session.root?.id ? undefined : id;
  }

  /** The root task's mode, as it will be at the next message. */
  get mode(): string {
    const { next, root, options } = this.session;
    return next.mode ?? root?.mode ?? options.mode ?? this.project.settings.mode ?? "code";
  }

  /** Likewise its model. */
  get model(): ModelChoice {
    const { next, root, options } = this.session;
    return !next.model && root ? root.model : this.models.chosen(next.model ?? options, this.mode);
  }

  print(block: Block): void {
    this.terminal.print(spaced(block));
  }

  tell(text: string): void {
    this.print(note("→", text, "dim"));
  }

  /** Once, though every run gives it again. */
  warn(message: string): void {
    if (!this.#warned.has(message)) this.print(note("!", message, "yellow"));
    this.#warned.add(message);
  }

  complain(error: unknown): void {
    this.print(note("✗", messageOf(error), "red"));
  }

  refuseWhileBusy(): void {
    if (this.session.busy) throw new UsageError(this.says.stillWorking);
  }

  readonly choose: Choose = (choice) =>
    new Promise((resolve) => {
      this.dialog = new Chooser(choice, (value) => {
        this.dialog = undefined;
        resolve(value);
      });
      this.terminal.redraw();
    });

  /** Takes up settings and keys that have changed. */
  reload(): Promise<void> {
    return this.session.atRest(async () => {
      const { runtime, project, models } = await this.#load();
      this.session.runtime = runtime;
      this.project = project;
      this.models = models;
    });
  }

  /** Turns to another tree, or to none, to start a new one. */
  async open(taskId: string | undefined): Promise<void> {
    const { session } = this;
    await session.open(taskId);
    this.printer = undefined;
    if (!taskId || !session.recording) return this.print(heading(this.says.commands.new));
    const { head, rootId } = session.recording;
    const held = await session.runtime.isRunning(rootId);
    this.stepInto(taskId);
    if (!held && !session.stopped) return;
    if (taskId === rootId) this.print(ending(summarise(head, rootId, { held })));
    if (head.inRun && !held) this.tell(this.says.cutOff);
  }

  stepInto(taskId: string): void {
    const { recording } = this.session;
    const task = recording?.head.tasks.get(taskId);
    if (!recording || !task) return;
    const path = pathOf(taskId);
    this.print(heading(`${path ? this.says.subtask(path) : taskId} · ${oneLine(task.title)}`));
    this.printer = new Printer(recording, taskId, (block) => this.terminal.print(block));
    if (path && task.ending) this.print(ending(summarise(recording.head, taskId, { held: false })));
  }

  #take(event: TroupeEvent): void {
    const { recording } = this.session;
    if (event.type === "warning") this.warn(event.message);
    if (event.type === "request.failed") this.#outage = event.failure.kind === "outage";
    if (event.type === "task.created" && recording?.rootId === event.taskId) {
      this.printer = new Printer(recording, event.taskId, (block) => this.terminal.print(block));
    }
    if (event.taskId === this.printer?.taskId || event.type === "run.ended") this.printer?.advance();
    if (event.type === "task.ended" && event.taskId === this.subtaskId) {
      this.print(ending({ status: event.status, error: event.error ?? null }));
    }
    this.terminal.redraw();
  }

  #ended(summary: Summary): void {
    if (this.subtaskId) this.stepInto(summary.id);
    this.print(ending(summary));
    if (this.#outage && summary.status === "failed") this.tell(this.says.setup.again);
    this.#outage = false;
  }
}

const heading =
  (text: string): Block =>
  ({ paint, width }) => [paint("dim", "── ") + paint("bold", truncate(text, width - 6)) + paint("dim", " ──")];
