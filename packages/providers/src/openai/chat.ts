import type { ModelRequest } from "@troupe/protocol";
import type { ServedModel } from "../adjust.ts";
import { type Connection, streamOptions } from "../connection.ts";
import type { Endpoint } from "../endpoint.ts";
import { bodyWith, createHistory, createToolList, encoded } from "../history.ts";
import { bodyOf } from "../http.ts";
import { type ChatQuirks, quirksOf } from "../presets.ts";
import { createDecoder } from "./chat-events.ts";
import { messagesOf } from "./chat-messages.ts";
import { Client } from "./client.ts";

/** Stands between a result and the user's next message, for servers that allow nothing else there. */
const BRIDGE = encoded({ role: "assistant", content: "Noted." });

function fieldsOf(model: ServedModel, quirks: ChatQuirks, { cacheKey }: ModelRequest): object {
  const effort = model.reasoningEffort;
  return {
    model: model.model,
    stream: true,
    max_tokens: model.maxTokens,
    temperature: model.temperature,
    ...(!quirks.noStreamOptions && { stream_options: { include_usage: true } }),
    ...quirks.extras,
    ...(/claude/i.test(model.model) && !model.refuses?.cacheMarks && quirks.claudeExtras),
    ...(quirks.cacheKeyField && { [quirks.cacheKeyField]: cacheKey }),
    ...(effort && (quirks.effortFields?.(effort) ?? { reasoning_effort: effort })),
  };
}

const toolList = createToolList(({ name, description, parameters }) => ({
  type: "function",
  function: { name, description, parameters },
}));

export function connect(endpoint: Endpoint, model: ServedModel): Connection {
  const client = new Client(endpoint);
  const quirks = quirksOf(endpoint.preset, model.model);
  const history = createHistory(model, (message, own) =>
    messagesOf(message, own, quirks).map((wire) => ({ role: wire.role, json: encoded(wire) })),
  );

  function itemsOf({ system, messages }: ModelRequest): Buffer[] {
    const items = system.trim() ? [encoded({ role: "system", content: system })] : [];
    let previousRole = "system";
    for (const { role, json } of history(messages).flat()) {
      if (quirks.noUserAfterTool && role === "user" && previousRole === "tool") items.push(BRIDGE);
      items.push(json);
      previousRole = role;
    }
    return items;
  }

  return {
    send(request, signal) {
      const body = bodyWith(fieldsOf(model, quirks, request), {
        tools: toolList(request.tools),
        messages: itemsOf(request),
      });
      const headers = quirks.cacheKeyHeader ? { [quirks.cacheKeyHeader]: request.cacheKey } : {};
      return client
        .post("/chat/completions", streamOptions(body, signal, headers))
        .asResponse()
        .then(bodyOf);
    },
    createDecoder: () => createDecoder(quirks),
    usageFollowsFinish: true,
  };
}
