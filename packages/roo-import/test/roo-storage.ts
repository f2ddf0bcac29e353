/** Builders for look-alikes of what Roo Code keeps on disk. */
export const text = (words: string) => ({ type: "text", text: words });
export const use = (id: string, name: string, input: object = {}) => ({ type: "tool_use", id, name, input });
export const result = (id: string, content: unknown, more = {}) => ({
  type: "tool_result",
  tool_use_id: id,
  content,
  ...more,
});
export const user = (...content: object[]) => ({ role: "user", content });
export const model = (...content: object[]) => ({ role: "assistant", content });
export const asked = (words: string) => user(text(`<user_message>\n${words}\n</user_message>`));

export const task = (id: string, messages: readonly object[], item: object = {}) => ({
  [`tasks/${id}/api_conversation_history.json`]: messages,
  [`tasks/${id}/history_item.json`]: { id, ts: 1000, workspace: "/shop", ...item },
});
