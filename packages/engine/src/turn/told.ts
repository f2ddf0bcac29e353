import { type TaskState, textOf } from "@troupe/protocol";

/** Whether the model still sees this text in one of the user's turns. After condensing it may not. */
export const wasTold = ({ messages }: TaskState, text: string): boolean =>
  messages.some((message) => message.role === "user" && textOf(message.parts).includes(text));
