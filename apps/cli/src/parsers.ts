import { statSync } from "node:fs";
import { resolve } from "node:path";
import { RootId } from "@troupe/protocol";
import { InvalidArgumentError } from "commander";

export const wholeNumber =
  (least: number) =>
  (text: string): number => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
  };

export function positiveNumber(text: string): number {
  if (/^(\d{1,15}\.?\d*|\.\d+)$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("It must be a number above 0, such as 2 or 0.5.");
}

export const numberUpTo =
  (most: number) =>
  (text: string): number => {
    if (/^(\d{1,15}\.?\d*|\.\d+)$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a number from 0 to ${most}.`);
  };

const UNIT_MS = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** Gives milliseconds. */
export function period(text: string): number {
  const [, amount, unit] = /^(\d{1,6})([a-z])$/.exec(text) ?? [];
  const [, ms] = Object.entries(UNIT_MS).find(([name]) => name === unit) ?? [];
  if (ms) return Number(amount) * ms;
  throw new InvalidArgumentError("It must be a number and a unit, such as 90m, 12h, 30d or 2w.");
}

/** The parser shows its `choices` to shell completion. */
export function oneOf<const Choice extends string>(choices: readonly Choice[]) {
  const parse = (text: string): Choice => {
    const choice = choices.find((candidate) => candidate === text);
    if (choice === undefined) throw new InvalidArgumentError(`Choose from ${choices.join(", ")}.`);
    return choice;
  };
  return Object.assign(parse, { choices });
}

export function nonEmpty(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It must not be empty.");
  return text;
}

/** For an option that may be given more than once. */
export const repeated = (text: string, earlier: readonly string[] = []): string[] => [...earlier, nonEmpty(text)];

export function rootId(text: string): string {
  if (RootId.safeParse(text).success && !text.startsWith("-")) return text;
  throw new InvalidArgumentError("An id has 1 to 64 letters, digits, - or _, and does not start with -.");
}

export function httpUrl(text: string): string {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError("It must be a URL that starts with http:// or https://.");
}

/** Gives the absolute path. */
export function folder(text: string): string {
  let isFolder: boolean;
  try {
    isFolder = statSync(nonEmpty(text)).isDirectory();
  } catch {
    throw new InvalidArgumentError("There is no such folder.");
  }
  if (!isFolder) throw new InvalidArgumentError("It is a file, not a folder.");
  return resolve(text);
}
