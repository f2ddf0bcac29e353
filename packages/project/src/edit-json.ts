import { type CommentToken, parse, stringify } from "comment-json";
import { type Edit, matchItems, setIn } from "./edit.ts";

/** Where comment-json keeps the comments of an entry: in symbols of the object or list around it. */
const PLACES = ["before", "after-prop", "after-colon", "after-value", "after"];

/** The text with these edits. It keeps every comment, even those of what is removed. */
export function editJson(text: string, edits: readonly Edit[]): string {
  const root = Object(parse(text.trim() || "{}"));
  for (const edit of edits) {
    const key = String(edit.keys[0]);
    const replaces = edit.keys.length === 1 && Object.hasOwn(root, key);
    if (!replaces) setIn(root, edit);
    else if (edit.value === undefined) remove(root, key);
    else if (Array.isArray(root[key]) && Array.isArray(edit.value)) root[key] = editedList(root[key], edit.value);
    else {
      append(root, `before:${key}`, commentsInside(root[key]));
      root[key] = edit.value;
    }
  }
  return `${stringify(root, null, 2)}\n`;
}

function remove(object: object, key: string): void {
  const keys = Object.keys(object);
  const next = keys[keys.indexOf(key) + 1];
  prepend(object, next === undefined ? "after" : `before:${next}`, commentsOfEntry(object, key));
  for (const place of PLACES) Reflect.deleteProperty(object, Symbol.for(`${place}:${key}`));
  Reflect.deleteProperty(object, key);
}

function editedList(old: unknown[], values: unknown[]): unknown[] {
  const list = [...values];
  const indexes = matchItems(old, values);
  for (const place of ["before", "after"]) append(list, place, tokensAt(old, place));
  let orphans: CommentToken[] = [];
  for (const [from, to] of indexes.entries()) {
    if (to === undefined) orphans.push(...commentsOfEntry(old, from));
    else {
      append(list, `before:${to}`, orphans);
      for (const place of PLACES) append(list, `${place}:${to}`, tokensAt(old, `${place}:${from}`));
      orphans = [];
    }
  }
  prepend(list, "after", orphans);
  return list;
}

const tokensAt = (host: object, place: string): CommentToken[] => Reflect.get(host, Symbol.for(place)) ?? [];

function append(host: object, place: string, tokens: CommentToken[]): void {
  Reflect.set(host, Symbol.for(place), [...tokensAt(host, place), ...tokens]);
}

function prepend(host: object, place: string, tokens: CommentToken[]): void {
  Reflect.set(host, Symbol.for(place), [...tokens, ...tokensAt(host, place)]);
}

/** A comment that has lost its entry gets a line of its own, or it would seem to be about the one before. */
const onOwnLines = (tokens: CommentToken[]): CommentToken[] =>
  tokens.map((token) => ({ ...token, inline: false as const }));

function commentsOfEntry(host: object, key: string | number): CommentToken[] {
  const own = PLACES.map((place) => onOwnLines(tokensAt(host, `${place}:${key}`)));
  return [...own.slice(0, 3), commentsInside(Reflect.get(host, key)), ...own.slice(3)].flat();
}

function commentsInside(value: unknown): CommentToken[] {
  if (typeof value !== "object" || value === null) return [];
  const entries = Object.keys(value).flatMap((key) => commentsOfEntry(value, key));
  return onOwnLines([...tokensAt(value, "before"), ...entries, ...tokensAt(value, "after")]);
}
