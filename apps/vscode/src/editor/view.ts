import { realpathSync, statSync } from "node:fs";
import { type EditorView, firstChars } from "@troupe/protocol";
import { auditTime, distinctUntilChanged, map, merge, Observable, switchMap, tap } from "rxjs";
import * as vscode from "vscode";
import type { Client } from "../client.ts";
import type { Connection } from "../connection.ts";

const MAX_PROBLEMS = 1000;
const MAX_MESSAGE_CHARS = 1000;
const SETTLE_MS = 250;

/** By real path: the date that each file had when the person last saved it. */
const saved = new Map<string, number>();

function noteSave({ uri }: vscode.TextDocument): void {
  const stats = uri.scheme === "file" ? statSync(uri.fsPath, { throwIfNoEntry: false }) : undefined;
  if (stats) saved.set(realpathSync(uri.fsPath), stats.mtimeMs);
}

export const isProblem = ({ severity }: vscode.Diagnostic): boolean => severity <= vscode.DiagnosticSeverity.Warning;

export const describe = ({ range, message, source }: vscode.Diagnostic) => ({
  line: range.start.line + 1,
  message: `${firstChars(message, MAX_MESSAGE_CHARS)}${source ? ` (${source})` : ""}`,
});

function currentView(): EditorView {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const fileOf = (tab?: vscode.Tab) =>
    tab?.input instanceof vscode.TabInputText && tab.input.uri.scheme === "file" ? tab.input.uri.fsPath : undefined;
  const active = fileOf(activeTabGroup.activeTab);
  const open = new Map(all.flatMap(({ tabs }) => tabs).map((tab) => [fileOf(tab), tab.isDirty]));
  const problems = vscode.languages
    .getDiagnostics()
    .filter(([uri]) => uri.scheme === "file")
    .flatMap(([uri, diagnostics]) => diagnostics.filter(isProblem).map((diagnostic) => ({ uri, diagnostic })))
    .sort((a, b) => a.diagnostic.severity - b.diagnostic.severity);
  return {
    tabs: [...open].flatMap(([path, unsaved]) => (path ? { path, unsaved, active: path === active } : [])),
    problems: problems.slice(0, MAX_PROBLEMS).map(({ uri, diagnostic }) => ({
      path: uri.fsPath,
      severity: diagnostic.severity === vscode.DiagnosticSeverity.Error ? "error" : "warning",
      ...describe(diagnostic),
    })),
    saved: [...saved].map(([path, mtimeMs]) => ({ path, mtimeMs })),
  };
}

export const sendView = (client: Client): Promise<unknown> => client.ask("PUT", "editor/view", currentView());

const whenever = <Value>(event: vscode.Event<Value>) =>
  new Observable<Value>((subscriber) => {
    const listener = event((value) => subscriber.next(value));
    return () => listener.dispose();
  });

/** Keeps the runtime told of the open tabs, the diagnostics and each save. */
export function shareView({ state$ }: Connection): vscode.Disposable {
  const { onDidChangeTabs, onDidChangeTabGroups } = vscode.window.tabGroups;
  const changes = [onDidChangeTabs, onDidChangeTabGroups, vscode.languages.onDidChangeDiagnostics].map(
    whenever<unknown>,
  );
  // Sent at once, since the command that is running may be about to end.
  const saves$ = whenever(vscode.workspace.onDidSaveTextDocument).pipe(tap(noteSave));
  const subscription = state$
    .pipe(
      map((state) => (state.type === "ready" ? state.client : undefined)),
      distinctUntilChanged(),
      switchMap((client) =>
        client ? merge([0], saves$, merge(...changes).pipe(auditTime(SETTLE_MS))).pipe(map(() => client)) : [],
      ),
    )
    // A runtime that cannot be reached is shown as such in the sidebar.
    .subscribe((client) => sendView(client).catch(() => {}));
  return new vscode.Disposable(() => subscription.unsubscribe());
}
