import type { Image } from "@troupe/protocol";
import { type KeyboardEvent, type ReactNode, useId, useRef, useState } from "react";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { useResource } from "../hooks.ts";
import { Button } from "../parts/button.tsx";
import { type Suggestion, suggestionsFor, wordBefore } from "./completion.ts";
import { useDraft } from "./draft.ts";
import { IMAGE_TYPES, Images, imageOf } from "./images.tsx";

interface Props {
  label: string;
  action: string;
  /** The tree that it writes to, whose files `@` offers. Without one, it writes a new task's prompt. */
  rootId?: string;
  autoFocus?: boolean;
  /** What was written stays if this rejects. */
  onSubmit(text: string, images: Image[]): Promise<unknown>;
  children?: ReactNode;
}

export function Composer({ label, action, rootId = "", autoFocus, onSubmit, children }: Props) {
  const { t, api, project, attempt } = useApp();
  const { text, setText, images, setImages, addImages } = useDraft(rootId);
  const [sending, setSending] = useState(false);
  const [word, setWord] = useState<string>();
  const [chosen, setChosen] = useState(0);
  const area = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const listId = useId();
  const files = useResource<string[]>(api, word?.startsWith("@") ? path`files?task=${rootId}` : undefined);
  const suggestions = word ? suggestionsFor(word, project?.commands ?? [], files.data ?? []) : [];

  function edited({ value, selectionStart }: HTMLTextAreaElement) {
    setText(value);
    setWord(wordBefore(value.slice(0, selectionStart)));
    setChosen(0);
  }

  function accept({ text: whole }: Suggestion) {
    if (!area.current || !word) return;
    const end = area.current.selectionStart;
    area.current.setRangeText(`${whole} `, end - word.length, end, "end");
    edited(area.current);
  }

  const attach = (added: FileList | null) =>
    attempt(async () => {
      addImages(await Promise.all([...(added ?? [])].map((file) => imageOf(file, t))));
    });

  async function submit() {
    if (sending || !text.trim()) return;
    setSending(true);
    if (await attempt(() => onSubmit(text, images))) {
      setText("");
      setImages([]);
    }
    setSending(false);
  }

  function pressed(event: KeyboardEvent) {
    // Enter also confirms a word in an input method.
    if (event.nativeEvent.isComposing || event.shiftKey) return;
    const suggestion = suggestions[chosen];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (suggestion && step) setChosen((chosen + step + suggestions.length) % suggestions.length);
    else if (suggestion && (event.key === "Enter" || event.key === "Tab")) accept(suggestion);
    else if (suggestion && event.key === "Escape") setWord(undefined);
    else if (event.key === "Enter") void submit();
    else return;
    event.preventDefault();
  }

  return (
    <div className="composer">
      {suggestions.length > 0 && (
        <div className="suggestions" role="listbox" id={listId} aria-label={t.compose.completions}>
          {suggestions.map((suggestion, index) => (
            <div
              key={suggestion.text}
              id={`${listId}-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === chosen}
              onMouseDown={(event) => {
                event.preventDefault();
                accept(suggestion);
              }}
            >
              <code>{suggestion.text}</code>
              <span>{suggestion.hint}</span>
            </div>
          ))}
        </div>
      )}
      <Images images={images} onRemove={(image) => setImages(images.filter((other) => other !== image))} />
      <textarea
        ref={area}
        rows={1}
        value={text}
        placeholder={label}
        readOnly={sending}
        // biome-ignore lint/a11y/noAutofocus: where it is set, writing is what the page is for
        autoFocus={autoFocus}
        aria-label={label}
        aria-autocomplete="list"
        aria-controls={suggestions.length > 0 ? listId : undefined}
        aria-activedescendant={suggestions.length > 0 ? `${listId}-${chosen}` : undefined}
        onChange={({ target }) => edited(target)}
        onKeyDown={pressed}
        onKeyUp={({ key }) => /^(ArrowLeft|ArrowRight|Home|End)$/.test(key) && setWord(undefined)}
        onPointerDown={() => setWord(undefined)}
        onBlur={() => setWord(undefined)}
        onPaste={({ clipboardData: { files } }) => files.length > 0 && attach(files)}
        onDrop={(event) => {
          if (event.dataTransfer.files.length === 0) return;
          event.preventDefault();
          void attach(event.dataTransfer.files);
        }}
      />
      <input
        ref={picker}
        hidden
        multiple
        type="file"
        accept={IMAGE_TYPES.join()}
        value=""
        onChange={({ target }) => attach(target.files)}
      />
      {children && <div className="choices">{children}</div>}
      <div className="submit">
        <Button look="quiet" icon="image" label={t.compose.attach} onClick={() => picker.current?.click()} />
        <Button look="primary" icon="send" label={action} disabled={sending || !text.trim()} onClick={submit} />
      </div>
    </div>
  );
}
