import { posix } from "node:path";
import { commandText, type Env, findCommand, type Project, type SlashCommand } from "@troupe/project";
import { clip, type Image, MAX_RESULT_CHARS, messageOf, type Outcome, type Part } from "@troupe/protocol";
import { runCommand } from "@troupe/workspace";
import { gitChanges, gitCommit } from "./git-views.ts";
import { argumentsOf, findMentions, type Mention } from "./mention-syntax.ts";
import { escapeEnd, escapeLineBreaks, tagged } from "./text.ts";

type Result = Pick<Outcome, "status" | "text" | "images">;

export interface MentionSources {
  project: Project;
  /** The folder that the task works in, if that is not the project's own. */
  root?: string;
  /** The task's mode, which decides the skills that it has. */
  mode: string;
  /** For git and the check command: without provider keys. */
  env: Env;
  /** As `read_file`, which applies the ignore rules and limits. `path` is relative to the workspace. */
  read(path: string): Promise<Result>;
  /** As `list_files`, not recursive: a path on each line, with a `/` after a folder's. */
  list(path: string): Promise<Result>;
  /** The output of the task's latest commands. */
  terminal(): Promise<string>;
  /** A line for each problem that the person's editor shows; `undefined` with no editor. */
  diagnostics?(): Promise<string[] | undefined>;
  signal?: AbortSignal;
}

interface Attachment {
  text: string;
  images?: Image[];
}

/** Once one message's attachments reach this, the rest are only named. */
const MAX_TOTAL_CHARS = 150_000;
const MAX_MENTIONS = 50;
const MAX_FOLDER_FILES = 30;
const CHECK_TIMEOUT_MS = 120_000;

interface Expansion {
  /** To send after `userMessage(text)`. */
  parts: Part[];
  /** The mode that the first command with one asks for. */
  mode?: string;
  /** For the person: what they mentioned and the model does not get. */
  warnings: string[];
}

/** What the mentions and slash commands in a person's text refer to. A mention that fails becomes a note, never a rejection. */
export async function expandMentions(text: string, sources: MentionSources): Promise<Expansion> {
  const mentions = findMentions(text);
  const commands = mentions.flatMap((mention) => {
    const command = mention.type === "command" && findCommand(sources.project, mention.name, sources.mode);
    return command ? { ...command, body: commandText(command, argumentsOf(mention.name, text)) } : [];
  });
  const attachments: Attachment[] = commands.map(commandAttachment);
  const warnings: string[] = [];
  for (const mention of mentions.filter((found) => found.type !== "command")) {
    if (attachments.length >= MAX_MENTIONS || sizeOf(attachments) >= MAX_TOTAL_CHARS) {
      const note = `The mentions from @${nameOf(mention)} on were not attached: there are too many.`;
      attachments.push({ text: note });
      warnings.push(note);
      break;
    }
    const { text: body, images } = await contentOf(mention, sources).catch((error): Attachment => {
      warnings.push(`@${nameOf(mention)} was not attached: ${messageOf(error)}`);
      return { text: `Not attached: ${messageOf(error)}` };
    });
    attachments.push({ text: bounded("mention", body, { of: `@${nameOf(mention)}` }), images });
  }
  const parts = attachments.flatMap(({ text, images = [] }): Part[] => [{ type: "text", text }, ...images]);
  const mode = commands.find((command) => command.mode)?.mode;
  return { parts, warnings, ...(mode && { mode }) };
}

const sizeOf = (attachments: readonly Attachment[]): number =>
  attachments.reduce((sum, { text }) => sum + text.length, 0);

function bounded(tag: string, body: string, attributes: Record<string, string>): string {
  const note = "\n[Cut short. Read the rest with your tools.]";
  const room = MAX_RESULT_CHARS - tagged(tag, note, attributes).length;
  return tagged(tag, clip(escapeEnd(tag, body), room, note), attributes);
}

const commandAttachment = ({ name, body, folder }: SlashCommand): Attachment => ({
  text: folder ? bounded("skill", body, { name, folder }) : bounded("command", body, { name }),
});

type Attachable = Exclude<Mention, { type: "command" }>;

function nameOf(mention: Attachable): string {
  if (mention.type === "path") return mention.path === "./" ? "/" : `/${clip(mention.path, 200)}`;
  return mention.type === "commit" ? mention.hash : mention.type;
}

async function contentOf(mention: Attachable, sources: MentionSources): Promise<Attachment> {
  const { project, root = project.root, env, signal } = sources;
  const gitOptions = { env, signal, ignore: project.ignore, encoding: project.settings.encoding };
  switch (mention.type) {
    case "path":
      return fileOrFolder(mention.path, sources);
    case "commit":
      return { text: await gitCommit(root, mention.hash, gitOptions) };
    case "git-changes":
      return { text: await gitChanges(root, gitOptions) };
    case "terminal":
      return { text: (await sources.terminal()) || "No command has printed anything in this task." };
    case "problems":
      return { text: await problems(root, sources) };
  }
}

async function fileOrFolder(path: string, sources: MentionSources): Promise<Attachment> {
  const file = path.endsWith("/") ? undefined : await sources.read(path);
  if (file?.status === "ok") return file;
  const listing = await sources.list(path);
  if (listing.status !== "ok") throw new Error((file ?? listing).text);

  const attachments: Attachment[] = [listing];
  const files = listing.text.split("\n").filter((line) => line && !line.endsWith("/"));
  for (const name of files.slice(0, MAX_FOLDER_FILES).map((line) => posix.basename(line))) {
    if (sizeOf(attachments) >= MAX_RESULT_CHARS) break;
    const inner = posix.join(path, name);
    const { status, text, images } = await sources.read(inner);
    if (status === "ok" && !images?.length) attachments.push({ text: tagged("file", text, { path: inner }) });
  }
  return { text: attachments.map(({ text }) => text).join("\n\n") };
}

async function problems(cwd: string, sources: MentionSources): Promise<string> {
  const lines = await sources.diagnostics?.();
  if (!lines) return checked(cwd, sources);
  const shown = lines.length > 0 ? ["The editor shows:", ...lines.map(escapeLineBreaks)] : ["The editor shows none."];
  return [...shown, ...(sources.project.settings.check ? ["", await checked(cwd, sources)] : [])].join("\n");
}

async function checked(cwd: string, { project, env, signal }: MentionSources): Promise<string> {
  const { check } = project.settings;
  if (!check) throw new Error("no \"check\" command is set, in the user's settings or a trusted project's");
  const { exit, output } = await runCommand(check, { cwd, env, signal, timeoutMs: CHECK_TIMEOUT_MS });
  const ending = typeof exit === "number" ? `exited with code ${exit}` : `was stopped (${exit})`;
  return `\`${check}\` ${ending}.\n${output}`.trim();
}
