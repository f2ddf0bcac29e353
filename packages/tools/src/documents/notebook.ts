import { stripVTControlCharacters } from "node:util";
import { clip } from "@troupe/protocol";
import * as z from "zod";

const MAX_OUTPUT_CHARS = 2000;

const Text = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(""))]);

const Output = z
  .object({ text: Text, ename: z.string(), evalue: z.string(), data: z.record(z.string(), z.unknown()) })
  .partial();

const Notebook = z.object({
  cells: z.array(z.object({ cell_type: z.string(), source: Text, outputs: z.array(Output).default([]) })),
});

/** Each cell's source, and the start of what it printed. */
export function notebookText(bytes: Uint8Array): string {
  const notebook = Notebook.safeParse(JSON.parse(new TextDecoder().decode(bytes)));
  if (notebook.error) throw new Error("it is not in the format of Jupyter's version 4");
  return notebook.data.cells
    .flatMap(({ cell_type, source, outputs }, index) => {
      const output = stripVTControlCharacters(outputs.map(outputText).join("\n"));
      const shown = clip(output, MAX_OUTPUT_CHARS);
      return [`[Cell ${index + 1}, ${cell_type}]`, source.trimEnd(), ...(shown ? ["[Output]", shown] : [])];
    })
    .join("\n");
}

function outputText({ text, ename, evalue, data = {} }: z.infer<typeof Output>): string {
  if (ename) return `${ename}: ${evalue}`;
  return (text ?? Text.safeParse(data["text/plain"]).data ?? `(${Object.keys(data).join(", ")})`).trimEnd();
}
