/** Keeps text from being read as markup, but for its code spans. */
export const prose = (text = "") =>
  text.replace(/`[^`]*`|[<*[\]]|\{\{\w+\}\}/g, (found) => {
    if (found.startsWith("`")) return found;
    return found.startsWith("{") ? `\`${found}\`` : `\\${found}`;
  });

export const code = (text) => `\`${text}\``;

const row = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replace(/\s*\n\s*/g, " ")).join(" | ")} |`;

export const table = (headings, rows) =>
  rows.length === 0 ? [] : [[headings, headings.map(() => "---"), ...rows].map(row).join("\n")];

export const page = (title, source, blocks) =>
  `${[`# ${title}`, `<!-- \`npm run reference\` writes this page from ${source}. -->`, ...blocks].join("\n\n")}\n`;

/** A JSON Schema's type, in a few words. */
export function typeOf(schema) {
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return [...new Set(choices.map(typeOf))].join(" or ");
  if (schema.enum || "const" in schema) return (schema.enum ?? [schema.const]).map(code).join(", ");
  if (schema.type === "array") return `list of ${typeOf(schema.items ?? {})}`;
  return [schema.type ?? "any"].flat().join(" or ").replace("string", "text");
}

/** The object that a schema describes, directly, as a list's items or as a map's values. */
export const objectIn = (schema) =>
  [schema, schema.items, schema.additionalProperties].find((inner) => inner?.properties);
