import {
  type AgentContext,
  type ClientCapabilities,
  CreateElicitationResponse,
  methods,
  type PermissionOption,
  type SessionUpdate,
  type ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import type { tasks } from "@troupe/i18n/tasks";
import type { Ask, Decision } from "@troupe/protocol";
import { spelledOut } from "@troupe/view";

const { session, elicitation } = methods.client;

type Approval = Extract<Ask, { reason: "approval" }>;
export type Question = Extract<Ask, { reason: "question" }>;

const DENY: Decision = { type: "deny" };

const REVIEW_OPTIONS = [
  { optionId: "accept", kind: "allow_once" },
  { optionId: "sendBack", kind: "reject_once" },
  { optionId: "discard", kind: "reject_once" },
] as const;

function choicesFor({ isPlainEdit, prefixes, host }: Approval): { option: PermissionOption; decision: Decision }[] {
  const choice = (kind: PermissionOption["kind"], name: string, decision: Decision) => ({
    option: { optionId: kind, kind, name },
    decision,
  });
  const always = `Allow ${isPlainEdit ? "edits" : spelledOut(prefixes?.join(", ") ?? "")} in this conversation`;
  return [
    host
      ? choice("allow_always", `Allow ${host} in this conversation`, { type: "approve" })
      : choice("allow_once", "Allow", { type: "approve" }),
    ...(isPlainEdit || prefixes ? [choice("allow_always", always, { type: "approve", always: true })] : []),
    choice("reject_once", "Deny", DENY),
  ];
}

/** The editor's end of one conversation. */
export class Editor {
  readonly sessionId: string;
  /** It can put a question to the person in the middle of a turn. */
  readonly hasForms: boolean;
  readonly #client: AgentContext;
  readonly #hasNotices: boolean;
  /** The message that the last update belonged to, if it was text. */
  #messageId: string | undefined;

  constructor(client: AgentContext, sessionId: string, capabilities: ClientCapabilities) {
    this.sessionId = sessionId;
    this.hasForms = Boolean(capabilities.elicitation?.form);
    this.#client = client;
    this.#hasNotices = Boolean(capabilities.session?.notices);
  }

  update(update: SessionUpdate): void {
    if (["tool_call", "user_message_chunk", "agent_thought_chunk"].includes(update.sessionUpdate)) {
      this.#messageId = undefined;
    }
    // This fails only once the editor has gone, and that ends the whole command.
    this.#client.notify(session.update, { sessionId: this.sessionId, update }).catch(() => {});
  }

  /** Not every editor tells one message from the next by its id, so a blank line parts them too. */
  say(text: string, messageId: string = crypto.randomUUID()): void {
    const gap = this.#messageId && this.#messageId !== messageId ? "\n\n" : "";
    this.#messageId = messageId;
    this.update({ sessionUpdate: "agent_message_chunk", messageId, content: { type: "text", text: gap + text } });
  }

  warn(title: string): void {
    if (this.#hasNotices) this.update({ sessionUpdate: "notice", severity: "warning", title });
    else this.say(`**Warning:** ${title}`);
  }

  /** Gives nothing if the person cancelled the turn instead. */
  async approve(toolCall: ToolCallUpdate, approval: Approval, withdrawn: AbortSignal): Promise<Decision | undefined> {
    const choices = choicesFor(approval);
    const chosen = await this.#choose(
      toolCall,
      choices.map(({ option }) => option),
      withdrawn,
    );
    if (chosen === undefined) return undefined;
    return choices.find(({ option }) => option.optionId === chosen)?.decision ?? DENY;
  }

  /** Gives nothing unless the person chose one of the three. An editor's key for refusing takes the first refusal. */
  async review(toolCall: ToolCallUpdate, words: typeof tasks.en, withdrawn: AbortSignal) {
    const options = REVIEW_OPTIONS.map((option) => ({ ...option, name: words.review[option.optionId] }));
    const chosen = await this.#choose(toolCall, options, withdrawn);
    return options.find(({ optionId }) => optionId === chosen)?.optionId;
  }

  async #choose(
    toolCall: ToolCallUpdate,
    options: PermissionOption[],
    withdrawn: AbortSignal,
  ): Promise<string | undefined> {
    const { outcome } = await this.#client.request(
      session.requestPermission,
      { sessionId: this.sessionId, toolCall, options },
      { cancellationSignal: withdrawn },
    );
    return outcome.outcome === "cancelled" ? undefined : outcome.optionId;
  }

  async answer(toolCallId: string, { question, suggestions }: Question, withdrawn: AbortSignal): Promise<Decision> {
    const offered = [...new Set(suggestions.map(({ text }) => text))];
    const properties = {
      ...(offered.length > 0 && { suggestion: { type: "string", title: "Suggestions", enum: offered } }),
      answer: { type: "string", title: "Your own answer" },
    };
    const { sessionId } = this;
    const response = await this.#client.request(
      elicitation.create,
      { mode: "form", sessionId, toolCallId, message: question, requestedSchema: { type: "object", properties } },
      { cancellationSignal: withdrawn },
    );
    const given = CreateElicitationResponse.isAccept(response) ? response.content : undefined;
    const text = [given?.suggestion, given?.answer].filter(Boolean).join("\n").trim();
    return text ? { type: "answer", text } : DENY;
  }
}
