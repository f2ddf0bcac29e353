import { type FileDiff, lineNumbersOf, linesOfFile } from "@troupe/view";
import { useState } from "react";
import * as z from "zod";
import { useApp } from "../context.ts";
import type { Annotate } from "../parts/diff.tsx";
import { useStored } from "../stored.ts";

/** What a reviewer has written and not yet sent. */
const Notes = z.object({
  reason: z.string(),
  /** By their places, such as `src/a.ts:12`. `line` is the one that a comment is about, as the diff has it. */
  comments: z.record(z.string(), z.object({ line: z.string(), text: z.string() })),
});
type Notes = z.infer<typeof Notes>;

const focus = (field: HTMLElement | null) => field?.focus();

export function useNotes(key: string) {
  const { t } = useApp();
  const [notes = { reason: "", comments: {} }, setNotes] = useStored<Notes>(`review ${key}`, Notes);
  const [editing, setEditing] = useState<string>();
  const change = (changes: Partial<Notes>) => setNotes({ ...notes, ...changes });

  function annotate(file: FileDiff): Annotate {
    const [lines, numbers] = [linesOfFile(file), lineNumbersOf(file)];
    return (index) => {
      const [line = "", number] = [lines[index], numbers[index]];
      if (number === undefined) return {};
      const place = `${file.path}:${number}${line.startsWith("-") ? " (old)" : ""}`;
      const label = t.reviewing.comment(place);
      const text = notes.comments[place]?.text ?? "";
      return {
        gutter: <button type="button" aria-label={label} data-number={number} onClick={() => setEditing(place)} />,
        below: (text || editing === place) && (
          <textarea
            ref={editing === place ? focus : undefined}
            aria-label={label}
            placeholder={label}
            value={text}
            onFocus={() => setEditing(place)}
            onChange={({ target }) =>
              change({ comments: { ...notes.comments, [place]: { line, text: target.value } } })
            }
          />
        ),
      };
    };
  }

  const comments = Object.entries(notes.comments)
    .filter(([, { text }]) => text.trim())
    .map(([place, { line, text }]) => `${place}\n> ${line}\n${text.trim()}`);
  return {
    reason: notes.reason,
    setReason: (reason: string) => change({ reason }),
    clear: () => setNotes(undefined),
    annotate,
    count: comments.length,
    /** All of it, for the task. */
    message: [notes.reason.trim(), ...comments].join("\n\n"),
  };
}
