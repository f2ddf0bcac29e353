import type { Env, Project } from "@troupe/project";
import {
  lastChars,
  type ModelChoice,
  messageOf,
  type Summary,
  summarise,
  type TroupeEvent,
  UsageError,
} from "@troupe/protocol";
import type { RunOptions, Runtime } from "@troupe/runtime";
import { MAX_LIVE_OUTPUT_CHARS, reasonOf } from "@troupe/view";
import type { Models } from "../models.ts";
import { needsPerson, noticeText } from "../notify.ts";
import { oneLine } from "../view/text.ts";
import type { Bell } from "./bell.ts";
import { Conversation } from "./conversation.ts";
import { type Choose, Chooser } from "./input/chooser.ts";
import { type Block, note, spaced, truncate } from "./screen/look.ts";
import type { Terminal } from "./screen/terminal.ts";
import { topicsOf } from "./topics.ts";
import type { Aside } from "./transcript/activity.ts";
import { ending, pathOf } from "./transcript/entries.ts";
import { nameOf, outputBlock } from "./transcript/output.ts";
import { Printer } from "./transcript/printer.ts";

/** How many of its last lines are shown of a server that ends. */
const LAST_WORDS = 6;

/** All that is made from the user's settings and keys. */
interface Loaded {
  runtime: Runtime;
  project: Project;
  models: Models;
}

export interface Setting extends Loaded {
  terminal: Terminal;
  bell: Bell;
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
  readonly closed: Promise<void>;
  close: () => void = () => {};
  /** The task is to go on in the background, however the UI now closes. */
  leavesRunning = false;
  readonly bell: Bell;
  aside: Aside | undefined;
  printer: Printer | undefined;
  dialog: Pick<Chooser<unknown>, "press" | "panel"> | undefined;
  readonly #warned = new Set<string>();
  readonly #announcedServers = new Set<string>();
  readonly #load: Setting["load"];
  /** The last request failed for a bad key or the like. */
  #outage = false;

  constructor({ terminal, bell, runtime, project, models, options, shellEnv, load }: Setting) {
    this.shellEnv = shellEnv;
    this.#load = load;
    this.terminal = terminal;
    this.project = project;
    this.models = models;
    this.bell = bell;
    this.closed = new Promise((resolve) => {
      this.close = resolve;
    });
    this.session = new Conversation(runtime, options, {
      event: (event) => this.#take(event),
      ended: (summary) => this.#ended(summary),
      failed: (error) => this.complain(error),
    });
    this.#watchServers();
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

  async doAside<Result>(
    label: string,
    work: (means: { signal: AbortSignal; onOutput(text: string): void }) => Promise<Result>,
  ): Promise<Result> {
    if (this.aside) throw new UsageError(this.says.stillDoing);
    const controller = new AbortController();
    const aside = { label, output: "", stop: () => controller.abort() };
    const onOutput = (text: string) => {
      aside.output = lastChars(aside.output + text, MAX_LIVE_OUTPUT_CHARS);
    };
    this.aside = aside;
    return work({ signal: controller.signal, onOutput }).finally(() => {
      this.aside = undefined;
    });
  }

  /** Names each server once, when it is clear that it outlasts the work that started it. */
  announceServers(): void {
    for (const server of this.session.runtime.servers.list()) {
      if (this.#announcedServers.has(server.id) || (server.taskId && this.session.busy)) continue;
      this.#announcedServers.add(server.id);
      this.tell(this.says.servers.kept(nameOf(server)));
    }
  }

  #watchServers(): void {
    this.session.runtime.servers.ended$.subscribe((server) => {
      this.terminal.redraw();
      if (!this.#announcedServers.has(server.id)) return;
      const lastLines = outputBlock(server.output().trimEnd().split("\n").slice(-LAST_WORDS).join("\n"));
      this.print((look) => [...note("!", look.says.servers.ended(nameOf(server)), "yellow")(look), ...lastLines(look)]);
    });
  }

  /** Takes up settings and keys that have changed. */
  reload(): Promise<void> {
    return this.session.atRest(async () => {
      const { runtime, project, models } = await this.#load();
      this.session.runtime = runtime;
      this.#watchServers();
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
    const held = session.runsElsewhere;
    this.stepInto(taskId);
    if (held) return this.tell(this.says.leave.elsewhere);
    if (!session.stopped) return;
    if (taskId === rootId) this.print(ending(summarise(head, rootId, { held })));
    if (head.inRun) this.tell(this.says.cutOff);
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
    const handsOver = event.type === "actor.moved" && reasonOf(event) === "message";
    if (handsOver) this.announceServers();
    if (handsOver || needsPerson(event)) this.#ring(event.taskId, "waiting");
    if (event.type === "call.decided" && recording && topicsOf(recording.head).length === 0) this.bell.silence();
    this.terminal.redraw();
  }

  #ring(taskId: string, about: Parameters<typeof noticeText>[1]): void {
    this.bell.ringSoon(noticeText(taskId, about, this.terminal.theme.language));
  }

  #ended(summary: Summary): void {
    if (this.subtaskId) this.stepInto(summary.id);
    this.print(ending(summary));
    this.announceServers();
    if (summary.status !== "interrupted") this.#ring(summary.id, summary.status);
    if (this.#outage && summary.status === "failed") this.tell(this.says.setup.again);
    this.#outage = false;
  }
}

const heading =
  (text: string): Block =>
  ({ paint, width }) => [paint("dim", "── ") + paint("bold", truncate(text, width - 6)) + paint("dim", " ──")];
