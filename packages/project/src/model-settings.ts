import { ModelChoice, UsageError } from "@troupe/protocol";
import { HTTP_URL, isHttpUrl } from "./http-url.ts";
import type { Env } from "./locations.ts";
import type { Profile, Settings } from "./settings-schema.ts";

type Layer = Profile & { profile?: string };

export interface ModelSources {
  /** Any other keys are ignored, so whole run options will do. */
  flags?: Layer;
  env: Env;
  settings: Settings;
  /** The slug of the mode whose entry in `modeProfiles` applies. */
  mode?: string;
}

/** Flags over the environment, over the mode's profile, over the settings. What nobody names is left out. */
export function resolveModel({ flags = {}, env, settings, mode }: ModelSources): Partial<ModelChoice> {
  const forMode = mode === undefined ? undefined : own(settings.modeProfiles, mode);
  const forSettings = apply({}, settings, settings);
  const forTask = switchTo(forSettings, typeof forMode === "string" ? named(settings, forMode) : (forMode ?? {}));
  return apply(apply(forTask, environmentLayer(env), settings), flags, settings);
}

export const isProfileKey = (key: string): boolean => Object.hasOwn(ModelChoice.shape, key);

/** The model settings among a layer's keys. */
export const profileOf = (layer: Profile): Profile =>
  Object.fromEntries(Object.entries(layer).filter(([key, value]) => value !== undefined && isProfileKey(key)));

/** One provider's URL, key and model never carry over to another, nor one model's window to another. */
export function overlay(below: Profile, above: Profile): Profile {
  const changes = (key: "provider" | "model") => below[key] && above[key] && below[key] !== above[key];
  if (changes("provider")) return above;
  const { contextWindow, ...forAnyModel } = below;
  return { ...(changes("model") ? forAnyModel : below), ...above };
}

const apply = (below: Profile, layer: Layer, settings: Settings): Profile =>
  overlay(layer.profile === undefined ? below : switchTo(below, named(settings, layer.profile)), profileOf(layer));

/** A profile that names a provider is complete: two servers of one kind must not share a key by accident. */
const switchTo = (below: Profile, profile: Profile): Profile => (profile.provider ? profile : overlay(below, profile));

function named({ profiles = {} }: Settings, name: string): Profile {
  const profile = own(profiles, name);
  if (profile) return profile;
  const known = Object.keys(profiles).join(", ");
  throw new UsageError(
    `Unknown profile "${name}". ${known ? `The settings have: ${known}.` : "The settings have none."}`,
  );
}

function environmentLayer(env: Env): Layer {
  const baseUrl = env.TROUPE_BASE_URL || undefined;
  if (baseUrl && !isHttpUrl(baseUrl)) {
    throw new UsageError(`TROUPE_BASE_URL must be ${HTTP_URL}`);
  }
  return {
    provider: env.TROUPE_PROVIDER || undefined,
    model: env.TROUPE_MODEL || undefined,
    profile: env.TROUPE_PROFILE || undefined,
    baseUrl,
  };
}

const own = <Value>(record: Record<string, Value> | undefined, key: string): Value | undefined =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;
