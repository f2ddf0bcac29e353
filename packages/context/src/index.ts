export { condensedText, condenseRequest } from "./condensing.ts";
export { type EditorFacts, editorFacts, fileNamer } from "./editor.ts";
export { environmentDetails, type Facts } from "./environment-details.ts";
export { openRepository } from "./git.ts";
export { gitStatus } from "./git-views.ts";
export { expandMentions, type MentionSources } from "./mentions.ts";
export { reminder, schemaNotice, userMessage } from "./messages.ts";
export { systemPrompt } from "./system-prompt.ts";
export { createTokenCounter, type TokenCounter } from "./token-counter.ts";
