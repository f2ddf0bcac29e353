import { type Env, type Project, resolveModel } from "@troupe/project";
import { ModelChoice } from "@troupe/protocol";
import { type Listing, listProviders, type Providers } from "@troupe/providers";
import type { RunOptions } from "@troupe/runtime";
import { providersFor } from "./providers.ts";
import { oneLine } from "./view/text.ts";

export type ModelFlags = Partial<ModelChoice> & { profile?: string };

/** The options with these flags in place of all that they said of a model. */
export function withModel(options: RunOptions, flags: ModelFlags | undefined): RunOptions {
  if (!flags) return options;
  const others = Object.entries(options).filter(([key]) => key !== "profile" && !(key in ModelChoice.shape));
  return { ...Object.fromEntries(others), ...flags };
}

/** Which models there are to choose from, and what they hold. */
export class Models {
  readonly #env: Env;
  readonly #settings: Project["settings"];
  readonly #providers: Providers;

  constructor(env: Env, { settings }: Project) {
    this.#env = env;
    this.#settings = settings;
    this.#providers = providersFor(env, settings);
  }

  /** What the flags, the environment and the settings name. */
  wanted(flags: ModelFlags, mode?: string): Partial<ModelChoice> {
    return resolveModel({ flags, env: this.#env, settings: this.#settings, mode });
  }

  /** The model that a new task would get. Throws a `UsageError` if it cannot be used. */
  chosen(flags: ModelFlags, mode?: string): ModelChoice {
    return this.#providers.choose(this.wanted(flags, mode));
  }

  windowOf(choice: ModelChoice): number {
    return this.#providers.infoOf(choice).contextWindow;
  }

  /** A profile, or else a model where the present one is. */
  named(name: string, { contextWindow, ...present }: ModelChoice): ModelFlags {
    return Object.hasOwn(this.#settings.profiles ?? {}, name) ? { profile: name } : { ...present, model: name };
  }

  /** What the server of this model has. */
  served(present: ModelChoice): Promise<Listing> {
    return this.#providers.listModels(present);
  }

  /**
   * The profiles and the present model. Once the ids that its server has are `served`, those follow, and then the
   * known models of each other provider that has a key.
   */
  items(present: ModelChoice, profileWord: string, served?: readonly string[]) {
    const item = (label: string, detail: string, value: ModelFlags) => ({ label: oneLine(label), detail, value });
    const { contextWindow, ...anyModel } = present;
    const profiles = Object.keys(this.#settings.profiles ?? {});
    const own = [...new Set([present.model, ...(served ?? [])])];
    const others = listProviders(this.#env).filter(({ name, keySet }) => served && keySet && name !== present.provider);
    return [
      ...profiles.map((profile) => item(profile, profileWord, { profile })),
      ...own.map((model, index) => item(model, oneLine(present.provider), index ? { ...anyModel, model } : present)),
      ...others.flatMap(({ name: provider }) =>
        this.#providers.knownModels(provider).map((model) => item(model, provider, { provider, model })),
      ),
    ];
  }
}
