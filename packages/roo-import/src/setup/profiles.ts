import { isDeepStrictEqual } from "node:util";
import { isRecord, Profile } from "@troupe/project/config-files";
import { ReasoningEffort } from "@troupe/protocol";
import * as z from "zod";
import { offer, otherFields, type Plan } from "./plan.ts";
import { type Mapping, mappingOf } from "./providers.ts";

type Fields = Record<string, unknown>;

export const RooProfiles = z.object({
  currentApiConfigName: z.string().optional(),
  apiConfigs: z.record(z.string(), z.record(z.string(), z.unknown())),
  /** By mode: a profile's id. */
  modeApiConfigs: z.record(z.string(), z.string()).default({}),
});

const READ_FOR_ALL = [
  ...["id", "apiProvider", "apiModelId", "reasoningEffort", "enableReasoningEffort"],
  ...["openAiUseAzure", "openAiCustomModelInfo", "ollamaNumCtx", "zaiApiLine"],
];

export function addProfiles(plan: Plan, roo: z.infer<typeof RooProfiles>): void {
  const { settings } = plan;
  const carried = Object.entries(roo.apiConfigs).filter(([name, fields]) => addProfile(plan, name, fields));
  const current = carried.find(([name]) => name === roo.currentApiConfigName)?.[0];
  if (current === undefined) return;
  const hasOwnChoice = ["provider", "model", "baseUrl"].some((key) => settings.get(key) !== undefined);
  if (hasOwnChoice || (settings.get("profile") ?? current) !== current) {
    plan.skipped.push("which profile to use, and those of modes: your choice of model is kept");
    return;
  }
  offer(plan, settings, ["profile"], current, `"${current}" as the profile to use`);
  for (const [mode, id] of Object.entries(roo.modeApiConfigs)) {
    const name = carried.find(([, fields]) => fields.id === id)?.[0];
    if (name && name !== current)
      offer(plan, settings, ["modeProfiles", mode], name, `"${name}" as the profile of ${mode}`);
  }
}

/** Whether the settings have this very profile afterwards. */
function addProfile(plan: Plan, name: string, fields: Fields): boolean {
  const what = `profile "${name}"`;
  const skip = (why: string) => {
    plan.skipped.push(`${what}: ${why}`);
    return false;
  };
  if (!fields.apiProvider) return skip("it names no provider");
  const mapping = mappingOf(fields);
  if (!mapping) return skip(`Troupe cannot reach this model through ${fields.apiProvider}`);
  const { data: profile, error } = Profile.safeParse(JSON.parse(JSON.stringify(convert(fields, mapping))));
  if (error) return skip(`its ${error.issues[0]?.path[0]?.toString()} is not valid`);
  if (/\/\/[^/]*@|\?/.test(profile.baseUrl ?? "")) return skip("its URL holds a password or a query");
  // With no key of its own, such a server would be sent the one for OpenAI.
  const key = textOf(fields, mapping.key) ?? (profile.provider === "openai-compatible" ? "none" : undefined);
  if (key && /[^ -&(-~]/.test(key)) return skip("its key holds a character that no key has");

  const present = plan.settings.get("profiles", name);
  if (present === undefined) {
    const apiKeyEnv = key && plan.keys.store(name, key);
    offer(plan, plan.settings, ["profiles", name], { ...profile, ...(apiKeyEnv && { apiKeyEnv }) }, what);
  } else if (!isDeepStrictEqual({ ...Object(present), apiKeyEnv: "" }, { ...profile, apiKeyEnv: "" })) {
    return skip("yours is kept");
  }
  const rest = otherFields(fields, [...READ_FOR_ALL, mapping.key, mapping.model, mapping.url]);
  if (rest.length > 0) plan.skipped.push(`of ${what}: ${rest.join(", ")}`);
  // As `contextWindow` it would claim room that Ollama does not give, and Ollama would drop the task's start unseen.
  if (profile.provider === "ollama" && typeof fields.ollamaNumCtx === "number") {
    const remedy = `Start Ollama with OLLAMA_CONTEXT_LENGTH=${fields.ollamaNumCtx}`;
    plan.skipped.push(`of ${what}: ollamaNumCtx, since Troupe cannot ask Ollama for a window. ${remedy}`);
  }
  return true;
}

function convert(fields: Fields, { provider, model = "apiModelId", url, baseUrl = (same) => same }: Mapping) {
  const { openAiCustomModelInfo: info, apiProvider, enableReasoningEffort, reasoningEffort } = fields;
  // An old profile also holds the fields of every provider that it once had.
  const window = apiProvider === "openai" && isRecord(info) ? info.contextWindow : undefined;
  return {
    provider,
    model: textOf(fields, model),
    baseUrl: baseUrl(textOf(fields, url)?.replace(/\/$/, ""), fields),
    reasoningEffort: enableReasoningEffort === false ? undefined : ReasoningEffort.safeParse(reasoningEffort).data,
    contextWindow: Profile.shape.contextWindow.safeParse(window).data,
  };
}

function textOf(fields: Fields, name: string | undefined): string | undefined {
  const value = name && fields[name];
  return (typeof value === "string" && value.trim()) || undefined;
}
