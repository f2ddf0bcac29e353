import { type Document, isCollection, isMap, isNode, isPair, isScalar, isSeq, parseDocument } from "yaml";
import { type Edit, matchItems } from "./edit.ts";

/** The text with these edits. It keeps every comment, even those of what is removed. */
export function editYaml(text: string, edits: readonly Edit[]): string {
  const document: Document = parseDocument(text);
  for (const { keys, value } of edits) {
    // A key with nothing after it holds a null, into which nothing can be set.
    const parentKeys = keys.slice(0, -1);
    if (keys.length > 1 && document.getIn(parentKeys) == null) replace(document, parentKeys, {});
    if (value === undefined) remove(document, keys);
    else replace(document, keys, value);
  }
  return document.toString({ lineWidth: 0 });
}

function remove(document: Document, keys: Edit["keys"]): void {
  const map = document.getIn(keys.slice(0, -1), true);
  if (!isMap(map)) return;
  const index = map.items.findIndex(({ key }) => isScalar(key) && key.value === keys.at(-1));
  if (index < 0) return;
  const comments = map.items.splice(index, 1).flatMap(commentsOf);
  const next = map.items[index]?.key;
  if (isNode(next)) next.commentBefore = joined(...comments, next.commentBefore);
  else map.comment = joined(...comments, map.comment);
}

function replace(document: Document, keys: Edit["keys"], value: unknown): void {
  const old = document.getIn(keys, true);
  if (isSeq(old) && Array.isArray(value)) {
    const items: unknown[] = value.map((item) => document.createNode(item));
    let orphans: string[] = [];
    for (const [from, to] of matchItems(old.toJS(document), value).entries()) {
      const item = old.items[from];
      if (to === undefined || !isNode(item)) orphans.push(...commentsOf(item));
      else {
        item.commentBefore = joined(...orphans, item.commentBefore);
        items[to] = item;
        orphans = [];
      }
    }
    old.items = items;
    old.comment = joined(...orphans, old.comment);
    return;
  }
  const node = document.createNode(value);
  // A list or a mapping has no line's end for a comment, so there it goes above.
  if (isScalar(old) && isScalar(node)) Object.assign(node, { commentBefore: old.commentBefore, comment: old.comment });
  else node.commentBefore = joined(...commentsOf(old));
  document.setIn(keys, node);
}

/** All comments on and in a node or a pair, in the file's order. */
function commentsOf(item: unknown): string[] {
  if (isPair(item)) return [item.key, item.value].flatMap(commentsOf);
  if (!isNode(item)) return [];
  const inside = isCollection(item) ? item.items.flatMap(commentsOf) : [];
  return [item.commentBefore ?? [], inside, item.comment ?? []].flat();
}

const joined = (...comments: (string | null | undefined)[]): string | undefined =>
  comments.filter(Boolean).join("\n") || undefined;
