import * as vscode from "vscode";
import type { Client } from "../client.ts";
import { MAX_QUOTE_CHARS, quoteCode } from "../quotes.ts";
import { isOn, words } from "./settings.ts";
import { describe, isProblem } from "./view.ts";

/** What a code action is about. A command from a menu or a key has none, and means the selection. */
class Target {
  readonly document: vscode.TextDocument;
  readonly range: vscode.Range;

  constructor(document: vscode.TextDocument, range: vscode.Range) {
    this.document = document;
    this.range = range.isEmpty ? document.lineAt(range.start).range : range;
  }
}

function selection(): Target {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error(words().errors.noSelection);
  return new Target(editor.document, editor.selection);
}

export async function quotedCode(client: Client, given: unknown): Promise<string> {
  const { errors, prompts } = words();
  const { document, range } = given instanceof Target ? given : selection();
  const text = document.getText(range);
  if (text.trim() === "") throw new Error(errors.noSelection);
  if (text.length > MAX_QUOTE_CHARS) throw new Error(errors.tooLong(MAX_QUOTE_CHARS));

  const query = new URLSearchParams({ path: document.uri.fsPath });
  const { name, ignored } = await client.ask<{ name: string; ignored: boolean }>("GET", `editor/name?${query}`);
  if (ignored) throw new Error(errors.ignored);
  const problems = vscode.languages
    .getDiagnostics(document.uri)
    .filter((diagnostic) => isProblem(diagnostic) && diagnostic.range.intersection(range))
    .map(describe);
  // Whole lines are selected up to the start of the next.
  const [first, last] = [range.start.line + 1, range.end.line + Math.sign(range.end.character)];
  return quoteCode(
    { name, first, last, text, problems, language: document.languageId, unsaved: document.isDirty },
    prompts,
  );
}

function action(name: "addToContext" | "explain" | "fix" | "improve", target: Target | undefined): vscode.CodeAction {
  const title = words().actions[name];
  return {
    title,
    kind: vscode.CodeActionKind.QuickFix,
    command: { title, command: `troupe.${name}`, arguments: target && [target] },
  };
}

/** With neither a selection nor a problem there are none, or the light bulb would follow the cursor everywhere. */
export const offerCodeActions = (): vscode.Disposable =>
  vscode.languages.registerCodeActionsProvider(
    [{ scheme: "file" }, { scheme: "untitled" }],
    {
      provideCodeActions(document, range, { diagnostics }) {
        if (!isOn("codeActions") || !vscode.workspace.isTrusted) return [];
        // VS Code can drop an action's arguments before it runs it, and then does nothing. The selection needs none.
        const editor = vscode.window.activeTextEditor;
        const isSelection = editor?.document === document && editor.selection.isEqual(range);
        const target = isSelection ? undefined : new Target(document, range);
        if (diagnostics.some(isProblem)) return [action("fix", target), action("addToContext", target)];
        return range.isEmpty
          ? []
          : (["explain", "improve", "addToContext"] as const).map((name) => action(name, target));
      },
    },
    { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
  );
