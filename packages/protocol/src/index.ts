export * from "./calls.ts";
export * from "./commands.ts";
export * from "./conversation.ts";
export * from "./delivery.ts";
export * from "./errors.ts";
export * from "./events.ts";
export {
  folderOwner,
  hasFailedCheck,
  isHeld,
  isRefused,
  ownBaseOf,
  type Span,
  spansOf,
  unmergedOf,
} from "./fold/files.ts";
export * from "./fold/mistakes.ts";
export { conversationAt } from "./fold/past.ts";
export * from "./fold/state.ts";
export * from "./fold/summary.ts";
export * from "./fold/tree.ts";
export * from "./fold/workflow.ts";
export * from "./folder-update.ts";
export * from "./hooks.ts";
export * from "./hosts.ts";
export * from "./ids.ts";
export * from "./keyed-lock.ts";
export * from "./mode.ts";
export * from "./model.ts";
export * from "./ports.ts";
export { SavedRepository } from "./repository.ts";
export * from "./run-options.ts";
export * from "./shipping.ts";
export * from "./summary.ts";
export * from "./tags.ts";
export * from "./text.ts";
export * from "./upgrade.ts";
export * from "./usage.ts";
export * from "./workflow.ts";
