import { posix } from "node:path";
import { type Decision, parentIdOf } from "@troupe/protocol";
import { concatMap } from "rxjs";
import * as vscode from "vscode";
import type { Client } from "../client.ts";
import type { Connection, State } from "../connection.ts";
import { EDIT_SCHEME } from "../manifest.ts";
import { CallRef, type ProposedFile } from "../wire.ts";
import { isOn, words } from "./settings.ts";

/** The longest double-click. An approval that comes sooner after an edit has closed was aimed at that edit. */
const GUARD_MS = 500;

const uriPathOf = (path: string) => posix.join("/", path);
const keyOf = ({ taskId, callId }: CallRef) => String(new URLSearchParams({ taskId, callId }));
const callOf = (key: string) => CallRef.parse(Object.fromEntries(new URLSearchParams(key)));

const waitingEdits = (state: State): string[] =>
  state.type === "ready" ? state.status.waiting.filter(({ isEdit }) => isEdit).map(keyOf) : [];

const editIn = (tab?: vscode.Tab): vscode.Uri | undefined =>
  tab?.input instanceof vscode.TabInputTextDiff && tab.input.modified.scheme === EDIT_SCHEME
    ? tab.input.modified
    : undefined;

const filesOf = (client: Client, key: string) => client.ask<ProposedFile[]>("GET", `editor/proposal?${key}`);

/** Shows each edit that waits for approval in a read-only diff view, for as long as it waits. */
export class Edits {
  readonly #connection: Connection;
  readonly #disposables: vscode.Disposable[];
  #known: string[] = [];
  #closedAt = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
    // An edit may be decided before it is shown, and a runtime that is gone is shown in the sidebar.
    const subscription = connection.state$.pipe(concatMap((state) => this.#follow(state).catch(() => {}))).subscribe();
    this.#disposables = [
      new vscode.Disposable(() => subscription.unsubscribe()),
      vscode.workspace.registerTextDocumentContentProvider(EDIT_SCHEME, {
        provideTextDocumentContent: async ({ path, query, fragment }) => {
          const file = (await filesOf(await connection.client(), query)).find((one) => uriPathOf(one.path) === path);
          return fragment === "before" ? file?.before : file?.after;
        },
      }),
    ];
  }

  async showAll(): Promise<void> {
    const client = await this.#connection.client();
    const keys = waitingEdits(this.#connection.state$.value);
    if (keys.length === 0) void vscode.window.showInformationMessage(words().edits.none);
    for (const key of keys) await show(client, key);
  }

  async approve(given: unknown): Promise<void> {
    if (Date.now() - this.#closedAt < GUARD_MS) return;
    await this.#decide(shownEdit(given), { type: "approve" });
  }

  async deny(given: unknown): Promise<void> {
    // Taken first: another edit may come to the front while the person types.
    const call = shownEdit(given);
    const reason = await vscode.window.showInputBox({ prompt: words().edits.reason });
    if (reason !== undefined) await this.#decide(call, { type: "deny", reason: reason.trim() || undefined });
  }

  dispose(): void {
    vscode.Disposable.from(...this.#disposables).dispose();
  }

  async #decide(call: CallRef, decision: Decision): Promise<void> {
    this.#closedAt = Date.now();
    await (await this.#connection.client()).ask("POST", "commands", { type: "decide", ...call, decision });
  }

  async #follow(state: State): Promise<void> {
    const { all, close } = vscode.window.tabGroups;
    const waiting = waitingEdits(state);
    const fresh = waiting.filter((key) => !this.#known.includes(key));
    this.#known = waiting;
    const isOver = (uri?: vscode.Uri) => uri && !waiting.includes(uri.query);
    const over = all.flatMap(({ tabs }) => tabs.filter((tab) => isOver(editIn(tab))));
    if (over.length > 0) this.#closedAt = Date.now();
    await close(over, true);
    if (state.type === "ready" && isOn("showEdits")) for (const key of fresh) await show(state.client, key);
  }
}

/** A button in a view's title names its document. From the palette, the view in front is meant. */
function shownEdit(given: unknown): CallRef {
  const uri = given instanceof vscode.Uri ? given : editIn(vscode.window.tabGroups.activeTabGroup.activeTab);
  if (uri?.scheme !== EDIT_SCHEME) throw new Error(words().edits.none);
  return callOf(uri.query);
}

async function show(client: Client, key: string): Promise<void> {
  const say = words().edits;
  const { taskId } = callOf(key);
  const files = await filesOf(client, key);
  // One that is being read stays in front, or its buttons would approve what the person has not seen.
  const background = editIn(vscode.window.tabGroups.activeTabGroup.activeTab) !== undefined;
  for (const [index, { path, action, whole }] of files.entries()) {
    const side = (fragment: string) =>
      vscode.Uri.from({ scheme: EDIT_SCHEME, path: uriPathOf(path), query: key, fragment });
    const title = [
      // A file outside the workspace is named in full.
      say.title(posix.isAbsolute(path) ? path : posix.basename(path)),
      action === "delete" && say.deletes,
      parentIdOf(taskId) && taskId,
      files.length > 1 && say.part(index + 1, files.length),
      !whole && say.excerpt,
    ];
    const options = { preview: false, preserveFocus: true, background: background || index > 0 };
    await vscode.commands.executeCommand(
      "vscode.diff",
      side("before"),
      side("after"),
      title.filter(Boolean).join(" · "),
      options,
    );
  }
}
