import type { Ask, Decision, TreeState } from "@troupe/protocol";
import type { Runtime } from "@troupe/runtime";
import {
  ACCEPT,
  DISCARD,
  type OpenReview,
  parsePatch,
  reviewsOf,
  sendBack,
  spelledOut,
  subjectOf,
  verbOf,
  verdictOf,
  type Wait,
  waitsOf,
} from "@troupe/view";
import { askedLines, callLine, reviewLines } from "../view/calls.ts";
import { oneLine } from "../view/text.ts";
import type { Item } from "./input/menu.ts";
import { type Block, type Look, note, truncate } from "./screen/look.ts";

/** The choices below say as much, in the person's language. */
const OBVIOUS = /^(Edits|Commands|MCP calls) need approval\.$/;

const YES = ["y", "yes", "ok", "是", "好"];
const NO = ["n", "no", "否", "不", "拒绝"];

/** `words` choose the option when they are all that is typed. One without a value needs a text. */
type Option = Item<Decision | undefined> & { words: string[] };

/** What there is to decide: an approval, a question or a review. */
export interface Topic {
  kind: Ask["reason"] | "review";
  taskId: string;
  callId: string;
  /** The same object for as long as the same thing is asked. */
  request: object;
  /** All that is to be decided on, for the scrollback. */
  load(runtime: Runtime): Promise<Block>;
  title(look: Look): string;
  options(look: Look): Option[];
  /** What any other text decides. */
  typed(text: string, look: Look): Item<Decision | undefined>;
  /** What was decided, for a task whose transcript is not in view. */
  receipt(decision: Decision, who: string): Block;
}

export const topicsOf = (tree: TreeState): Topic[] => [
  ...waitsOf(tree).map(callTopic),
  ...reviewsOf(tree).map(reviewTopic),
];

function optionsOf(ask: Ask, { says }: Look): Option[] {
  if (ask.reason === "question") {
    return ask.suggestions.map(({ text, mode }) => ({
      label: oneLine(text),
      detail: mode && `→ ${oneLine(mode)}`,
      value: { type: "answer", text },
      words: [],
    }));
  }
  const always = (label: string): Option => ({
    label,
    value: { type: "approve", always: true },
    words: ["a", "always", "始终"],
  });
  return [
    {
      label: ask.host ? says.ask.always(ask.host) : says.ask.once,
      value: { type: "approve" },
      words: [...YES, "允许"],
    },
    ...(ask.prefixes ? [always(says.ask.always(oneLine(ask.prefixes.join(", "))))] : []),
    ...(ask.isPlainEdit ? [always(says.ask.alwaysEdit)] : []),
    { label: says.ask.deny, value: { type: "deny" }, words: NO },
  ];
}

const callTopic = ({ taskId, call, ask }: Wait): Topic => ({
  kind: ask.reason,
  taskId,
  callId: call.id,
  request: ask,
  load: async () =>
    ask.reason === "question"
      ? note("?", ask.question, "yellow")
      : (look) => askedLines(call, { ...ask, why: ask.why.replace(OBVIOUS, "") }, look),
  title({ says, width }) {
    const subject = spelledOut(`${verbOf(call.name)} ${subjectOf(call)}`).replace(/\s+/g, " ");
    return ask.reason === "question" ? oneLine(ask.question) : says.ask.approve(truncate(subject, width / 2));
  },
  options: (look) => optionsOf(ask, look),
  typed: (text, { says }) =>
    ask.reason === "question"
      ? { label: says.ask.ownAnswer, value: { type: "answer", text } }
      : { label: says.ask.denyBecause, value: { type: "deny", reason: text } },
  receipt: (decision, who) => (look) => {
    if (decision.type === "answer") return note("→", `${who}: ${decision.text}`, "dim")(look);
    const verdict = decision.type === "approve" ? look.says.ask.approved : look.words.outcome.denied;
    return [callLine(look.paint("dim", "→"), call, `${who} · ${verdict}`, look)];
  },
});

const reviewTopic = ({ taskId, review }: OpenReview): Topic => ({
  kind: "review",
  taskId,
  callId: review.reviewId,
  request: review,
  async load(runtime) {
    const { patch } = await runtime.diff(taskId, { relative: true, withIgnored: true });
    const files = parsePatch(new TextDecoder().decode(patch));
    return (look) => reviewLines(review, look, files);
  },
  title: ({ says }) => says.ask.review(review.files.length),
  options: ({ says, words }) => [
    { label: words.review.accept, value: ACCEPT, words: [...YES, "accept", "接受"] },
    // A bare "no" must not throw the work away.
    {
      label: words.review.sendBack,
      detail: says.ask.needsReason,
      value: undefined,
      words: [...NO, "send back", "退回"],
    },
    { label: words.review.discard, value: DISCARD, words: ["discard", "丢弃"] },
  ],
  typed: (text, { says }) => ({ label: says.ask.withReason, value: sendBack(text) }),
  receipt: (decision, who) => (look) => note("→", `${who} · ${look.words.review[verdictOf(decision)]}`, "dim")(look),
});
