import { skillNameIn, skillText } from "@troupe/context";
import { callsOf, conversationAt, type TaskState } from "@troupe/protocol";

interface LoadedSkill {
  name: string;
  /** The text that first brought it into the conversation. */
  asLoaded: string;
  /** The same instructions, under their name. */
  asRepeated: string;
}

/** The skills that the model or a slash command has loaded, in turns that are hidden by now too. The latest is last. */
export function loadedSkills(task: TaskState, seq: number): LoadedSkill[] {
  const nameByCallId = new Map<string, string>();
  const loads: LoadedSkill[] = [];
  for (const event of conversationAt(task, seq)) {
    if (event.type === "reply.received") {
      for (const { id, name, args } of callsOf(event.blocks))
        if (name === "skill") nameByCallId.set(id, `${args.skill}`);
    } else if (event.type === "call.settled" && event.outcome.status === "ok") {
      const [name, { text }] = [nameByCallId.get(event.callId), event.outcome];
      if (name) loads.push({ name, asLoaded: text, asRepeated: skillText(name, text) });
    } else if (event.type === "turn.prepared") {
      for (const { text } of event.parts.filter((part) => part.type === "text")) {
        const name = skillNameIn(text);
        if (name) loads.push({ name, asLoaded: text, asRepeated: text });
      }
    }
  }
  return loads.filter((load) => load === loads.findLast(({ name }) => name === load.name));
}
