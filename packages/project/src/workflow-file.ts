import { basename, extname } from "node:path";
import { UsageError } from "@troupe/protocol";
import { type AnyNode, type Program, parse } from "acorn";
import * as z from "zod";

/** What a workflow's text says of itself. Finding that out runs none of it. */
export type WorkflowFile =
  | { kind: "machine"; name: string }
  | {
      kind: "script";
      name: string;
      description: string;
      whenToUse?: string;
      phases: string[];
      /** The text as a function's body, with every line where it was. */
      body: string;
    };

const Meta = z.object({
  name: z.string().trim().min(1),
  description: z.string(),
  whenToUse: z.string().optional(),
  phases: z.array(z.union([z.string(), z.object({ title: z.string() }).transform(({ title }) => title)])).default([]),
});

/** Gives `undefined` for a module that is neither kind, such as a machine's helper. Errors start with `file:line: `. */
export function parseWorkflow(file: string, saved: string): WorkflowFile | undefined {
  const text = saved.replace(/^\ufeff/, "");
  const machine = { kind: "machine", name: basename(file, extname(file)) } as const;
  if (file.endsWith(".ts")) return /\bexport\s+default\b|\bas\s+default\b/.test(text) ? machine : undefined;

  const { body: statements } = syntaxOf(file, text);
  if (statements.some(exportsDefault)) return machine;
  const declaration = statements.find(metaOf);
  const literal = declaration && metaOf(declaration);
  if (!literal) return undefined;

  const stray = statements.find((node) => node !== declaration && /^(Import|Export)/.test(node.type));
  if (stray) throw problem(file, stray, "a script imports nothing, and exports only `meta`");
  const meta = Meta.safeParse(evaluate(file, literal));
  if (meta.error) {
    const issues = meta.error.issues.map(({ path, message }) => `${["meta", ...path].join(".")}: ${message}`);
    throw problem(file, literal, issues.join("; "));
  }
  const body = text.slice(0, declaration.start) + text.slice(declaration.start + "export".length);
  return { kind: "script", ...meta.data, body: body.replace(/^#!/, "//") };
}

function syntaxOf(file: string, text: string): Program {
  try {
    return parse(text, {
      ecmaVersion: "latest",
      locations: true,
      allowImportExportEverywhere: true,
      allowAwaitOutsideFunction: true,
      allowReturnOutsideFunction: true,
    });
  } catch (error) {
    const { message, loc } = error as SyntaxError & { loc?: { line: number } };
    throw new UsageError(`${file}:${loc?.line ?? 1}: ${message.replace(/ \(\d+:\d+\)$/, "")}`);
  }
}

const problem = (file: string, { loc }: AnyNode, message: string) =>
  new UsageError(`${file}:${loc?.start.line}: ${message}`);

const nameOf = (node: AnyNode) =>
  node.type === "Identifier" ? node.name : node.type === "Literal" ? String(node.value) : undefined;

const exportsDefault = (node: AnyNode): boolean =>
  node.type === "ExportDefaultDeclaration" ||
  (node.type === "ExportNamedDeclaration" && node.specifiers.some(({ exported }) => nameOf(exported) === "default"));

function metaOf(node: AnyNode): AnyNode | undefined {
  if (node.type !== "ExportNamedDeclaration" || node.declaration?.type !== "VariableDeclaration") return undefined;
  return node.declaration.declarations.find(({ id }) => nameOf(id) === "meta")?.init ?? undefined;
}

function evaluate(file: string, node: AnyNode): unknown {
  if (node.type === "Literal") return node.value;
  if (node.type === "TemplateLiteral" && node.expressions.length === 0) return node.quasis[0]?.value.cooked;
  if (node.type === "ArrayExpression") return node.elements.map((item) => item && evaluate(file, item));
  if (node.type === "BinaryExpression" && node.operator === "+") {
    const sides = [evaluate(file, node.left), evaluate(file, node.right)];
    if (sides.every((side) => typeof side !== "object")) return sides.join("");
  }
  if (node.type === "Property" && !node.computed) return [nameOf(node.key), evaluate(file, node.value)];
  if (node.type === "ObjectExpression") {
    return Object.fromEntries(node.properties.map((property) => evaluate(file, property) as [string, unknown]));
  }
  throw problem(file, node, "`meta` is read without running the script, so it may hold only literals");
}
