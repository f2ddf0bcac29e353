import { Image } from "@troupe/protocol";
import * as z from "zod";
import { store, stored, useStored } from "../stored.ts";

const Text = z.string();
const Images = Image.array();

export function useText(key: string): [string, (text: string) => void] {
  const [text = "", setText] = useStored(key, Text);
  return [text, (written) => setText(written || undefined)];
}

/** The unsent message for a tree, or with no id, the prompt for a new one. */
export function useDraft(rootId = "") {
  const [text, setText] = useText(`message ${rootId}`);
  // Apart from the text, so that they are not written again with each key.
  const imagesKey = `images ${rootId}`;
  const [images = [], setImages] = useStored(imagesKey, Images);
  return {
    ...{ text, setText, images, setImages },
    exists: text !== "" || images.length > 0,
    addImages: (added: Image[]) => setImages([...(stored(imagesKey, Images) ?? []), ...added]),
  };
}

/** For words that a decision did not take along, such as those beside an approval. */
export function keepAsDraft(rootId: string, words: string): void {
  const key = `message ${rootId}`;
  if (words.trim()) store(key, [stored(key, Text), words.trim()].filter(Boolean).join("\n\n"));
}
