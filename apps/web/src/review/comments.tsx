import { type FileDiff, lineNumbersOf, linesOfFile } from "@troupe/view";
import { useState } from "react";
import { useApp } from "../context.ts";
import type { Annotate } from "../parts/diff.tsx";

interface Comment {
  /** The line that it is about, as the diff has it. */
  line: string;
  text: string;
}

/** What a reviewer has written and not yet sent. Comments are by their places, such as `src/a.ts:12`. */
interface Notes {
  reason: string;
  comments: Record<string, Comment>;
}

/** By task and review, so that notes outlast a look at another tab or task. */
const unsent = new Map<string, Notes>();

const focus = (field: HTMLElement | null) => field?.focus();

export function useNotes(key: string) {
  const { t } = useApp();
  const [notes, setNotes] = useState<Notes>(unsent.get(key) ?? { reason: "", comments: {} });
  const [editing, setEditing] = useState<string>();
  function change(changes: Partial<Notes>) {
    unsent.set(key, { ...notes, ...changes });
    setNotes({ ...notes, ...changes });
  }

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
    annotate,
    count: comments.length,
    /** All of it, for the task. */
    message: [notes.reason.trim(), ...comments].join("\n\n"),
  };
}
