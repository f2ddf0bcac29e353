import { existsSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { pathWithin } from "../../paths.ts";
import type { Environment } from "../../shell/start.ts";
import { toRaw } from "../paths.ts";
import { activeVirtualEnv, EXTRAS, PYTHON_HOOK, virtualEnvPath } from "./python.ts";

/** Old places and their new ones, the most specific first. */
export type Places = [from: string, to: string][];

const PATH_VARIABLES =
  /^(PATH|PWD|NODE_PATH|PYTHONPATH|VIRTUAL_ENV|CONDA_PREFIX|UV_PROJECT_ENVIRONMENT|GOWORK|GOBIN|CARGO_TARGET_DIR|(DY)?LD_LIBRARY_PATH)$/;

/** An environment for commands in a copy: an activated virtualenv or a `PATH` entry in the parent moves along. */
export function envForCopy(env: Environment, { from, to }: { from: string; to: string }): Environment {
  const places: Places = [
    [to, to],
    [from, to],
  ];
  const virtualEnv = activeVirtualEnv(env);
  const own = virtualEnv && join(to, virtualEnvPath(virtualEnv));
  if (own && existsSync(own)) places.unshift([virtualEnv, own]);
  const moved = Object.fromEntries(
    Object.entries(env).map(([name, value]) => [
      name,
      value && PATH_VARIABLES.test(name) ? rewrite(value, places) : value,
    ]),
  );

  const hook = join(to, PYTHON_HOOK);
  if (existsSync(hook) && !moved.PYTHONPATH?.includes(hook)) {
    moved.PYTHONPATH = [hook, moved.PYTHONPATH].filter(Boolean).join(delimiter);
  }
  // Cargo goes by dates, so in a folder that copies share it would take one's build for another's.
  const isShared = moved.CARGO_TARGET_DIR && pathWithin(to, resolve(to, moved.CARGO_TARGET_DIR)) === undefined;
  return isShared ? { ...moved, CARGO_TARGET_DIR: join(to, EXTRAS, "target") } : moved;
}

/** The files in which installers record absolute paths. */
const HOLDS_PATHS = [
  /\/(\.bin|bin|Scripts)\/[^/]+$/,
  /\/node_modules\/\.(modules\.yaml|pnpm-workspace-state[^/]*)$/,
  /\/site-packages\/(_[^/]*\.py|[^/]*\.(pth|egg-link)|[^/]*\/direct_url\.json)$/,
  /\/pyvenv\.cfg$/,
];
const SCRIPT_BYTES = 2 ** 20;
const GENERATED_BYTES = 2 ** 25;

/** Among dependencies only a few files can name the parent. Of build output and local settings, any may. */
export const mayHoldPaths = (path: string, size: number, isDependency: boolean): boolean =>
  isDependency ? size <= SCRIPT_BYTES && HOLDS_PATHS.some((pattern) => pattern.test(path)) : size <= GENERATED_BYTES;

export function relocateText(content: Buffer, places: Places): Buffer {
  const rawPlaces: Places = places.map(([from, to]) => [toRaw(from), toRaw(to)]);
  const text = content.toString("latin1").replace(/^#!(\/\S+)|[^\n]+/g, (part, interpreter) => {
    const moved = rewrite(part, rawPlaces);
    // The kernel would cut the interpreter's new path at its first space.
    return interpreter && moved.includes(" ") ? `#!/usr/bin/env -S "${moved.slice(2)}"` : moved;
  });
  return Buffer.from(text, "latin1");
}

export function retarget(link: string, target: string, places: Places): string {
  const moved = (path: string) => {
    const place = places.find(([from]) => pathWithin(from, path) !== undefined);
    return place && join(place[1], relative(place[0], path));
  };
  const end = resolve(dirname(link), target);
  const [newLink, newEnd] = [moved(link), moved(end)];
  if (!newLink || !newEnd) return isAbsolute(target) ? target : end;
  return relative(dirname(newLink), newEnd) || ".";
}

/** Replaces whole paths only: `/src/app` is not in `/src/app-old` or `/usr/src/app`. */
function rewrite(text: string, places: Places): string {
  if (!places.some(([from]) => text.includes(from))) return text;
  const any = places.map(([from]) => from.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  // A path may follow a compiler's flag, as in `-I/src/app`.
  const whole = new RegExp(String.raw`(?:(?<![\w.}-])|(?<=(?:^|[\s"'=])-[A-Za-z]))(?:${any})(?![\w.-])`, "g");
  return text.replace(whole, (found) => places.find(([from]) => from === found)?.[1] ?? found);
}
