import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { messageOf, UsageError } from "@troupe/protocol";
import type { RunOptions } from "@troupe/runtime";
import manifest from "../../../../package.json" with { type: "json" };
import type { Cli } from "../cli.ts";
import { listTasks } from "../tasks.ts";
import { oneLine } from "../view/text.ts";
import { Conversation } from "./conversation.ts";
import { Editor } from "./editor.ts";
import { EmptySessions } from "./empty-sessions.ts";
import { settingOf } from "./setting.ts";

const { initialize, session } = acp.methods.agent;

const INTRODUCTION: acp.InitializeResponse = {
  protocolVersion: acp.PROTOCOL_VERSION,
  agentInfo: { name: "troupe", title: "Troupe", version: manifest.version },
  authMethods: [],
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true, sse: true },
    sessionCapabilities: { list: {}, resume: {}, close: {} },
  },
};

/** Editors show an error's message, and the SDK would put only "Internal error" there. */
const explained =
  <Context, Result>(handler: (context: Context) => Result | Promise<Result>) =>
  async (context: Context): Promise<Result> => {
    try {
      return await handler(context);
    } catch (error) {
      if (error instanceof acp.RequestError) throw error;
      const { code } =
        error instanceof UsageError ? acp.RequestError.invalidParams() : acp.RequestError.internalError();
      throw new acp.RequestError(code, messageOf(error));
    }
  };

type Opening = acp.AgentHandlerContext<{ cwd: string; mcpServers?: acp.McpServer[] }>;

function agentFor(cli: Cli, options: RunOptions) {
  const conversations = new Map<string, Conversation>();
  const empty = new EmptySessions(cli.env);
  let capabilities: acp.ClientCapabilities = {};

  function named({ sessionId }: { sessionId: string }): Conversation {
    const conversation = conversations.get(sessionId);
    if (!conversation) throw acp.RequestError.sessionNotFound(sessionId);
    return conversation;
  }

  async function open(id: string, { params, client }: Opening, prepare?: (opened: Conversation) => Promise<void>) {
    const setting = await settingOf(cli.env, options, params);
    const editor = new Editor(client, id, capabilities);
    const conversation = new Conversation(await cli.runtime(), editor, setting);
    await conversations.get(id)?.stop();
    await prepare?.(conversation);
    conversations.set(id, conversation);
    const { choices } = conversation;
    // An editor drops the updates of a conversation that it has not yet been told of.
    setImmediate(() => {
      choices.offerCommands();
      choices.offerModels().catch((error) => editor.warn(messageOf(error)));
    });
    return { modes: choices.modes(), configOptions: choices.configOptions() };
  }

  async function list({ cwd }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    const tasks = await listTasks(await cli.runtime(), cwd ?? undefined);
    const sessions = tasks.map(({ id, workspace, title, updatedAt }) => ({
      sessionId: id,
      cwd: workspace,
      title: oneLine(title),
      updatedAt: new Date(updatedAt).toISOString(),
    }));
    return { sessions };
  }

  async function create(context: Opening): Promise<acp.NewSessionResponse> {
    const sessionId = randomBytes(6).toString("hex");
    return { sessionId, ...(await open(sessionId, context, () => empty.add(sessionId))) };
  }

  const load = (replay: boolean) => (context: Opening & { params: { sessionId: string } }) =>
    open(context.params.sessionId, context, async (opened) =>
      opened.load({ replay, mayBeEmpty: await empty.has(context.params.sessionId) }),
    );

  async function prompt(params: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse> {
    const conversation = named(params);
    try {
      return await conversation.prompt(params.prompt, signal);
    } finally {
      if (conversation.hasTask) await empty.remove(params.sessionId);
    }
  }

  async function close(params: acp.CloseSessionRequest): Promise<void> {
    await named(params).stop();
    conversations.delete(params.sessionId);
  }

  return acp
    .agent({ name: "troupe" })
    .onRequest(initialize, ({ params }) => {
      capabilities = params.clientCapabilities ?? {};
      return INTRODUCTION;
    })
    .onRequest(session.new, explained(create))
    .onRequest(session.load, explained(load(true)))
    .onRequest(session.resume, explained(load(false)))
    .onRequest(
      session.list,
      explained(({ params }) => list(params)),
    )
    .onRequest(
      session.close,
      explained(({ params }) => close(params)),
    )
    .onRequest(
      session.setMode,
      explained(({ params }) => named(params).choices.setMode(params.modeId)),
    )
    .onRequest(
      session.setConfigOption,
      explained(({ params }) => ({ configOptions: named(params).choices.configure(params.configId, params.value) })),
    )
    .onRequest(
      session.prompt,
      explained(({ params, signal }) => prompt(params, signal)),
    )
    .onNotification(session.cancel, ({ params }) => conversations.get(params.sessionId)?.cancel());
}

/** Speaks the protocol on stdin and stdout, until the editor leaves or `signal` aborts. */
export async function serve(cli: Cli, options: RunOptions, signal: AbortSignal): Promise<void> {
  const output = new WritableStream<Uint8Array>({ write: (bytes) => cli.stdout.write(Buffer.from(bytes).toString()) });
  const input = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
  const connection = agentFor(cli, options).connect(acp.ndJsonStream(output, input));
  if (signal.aborted) connection.close();
  signal.addEventListener("abort", () => connection.close());
  await connection.closed;

  const { reason } = connection.signal;
  if (!(reason instanceof acp.MessageTooLargeError)) return;
  const error = acp.RequestError.invalidRequest(undefined, reason.message).toErrorResponse();
  cli.stdout.line(JSON.stringify({ jsonrpc: "2.0", id: null, error }));
  throw new UsageError(reason.message);
}
