import { type Env, resolveModel, type Settings } from "@troupe/project";
import { IMPORTED_MODEL, type ModelChoice, type TaskState, UsageError } from "@troupe/protocol";
import { habitsOf, type Providers } from "@troupe/providers";
import type { RunOptions } from "../api.ts";

interface Sources {
  flags: RunOptions;
  env: Env;
  settings: Settings;
  providers: Providers;
  /** There is a limit on cost, which only a priced model can keep to. */
  needsPrice: boolean;
}

/** Which model a task gets. Each method throws a `UsageError` if that model cannot be used. */
export class Models {
  readonly #sources: Sources;

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  forNewTree(mode: string): ModelChoice {
    return this.#usable(resolveModel({ ...this.#sources, mode }));
  }

  /** For a child of the task, or for the task itself once it has switched. */
  forMode(mode: string, task: Pick<TaskState, "mode" | "model">): ModelChoice {
    if (task.model.provider === IMPORTED_MODEL.provider) return this.forNewTree(mode);
    const { modeProfiles = {} } = this.#sources.settings;
    const differs = mode !== task.mode && [mode, task.mode].some((slug) => Object.hasOwn(modeProfiles, slug));
    return differs ? this.forNewTree(mode) : task.model;
  }

  /** A task keeps the model that it had, whatever the settings say by now. Only the caller's options change it. */
  forResumed({ model }: Pick<TaskState, "model">): ModelChoice {
    return this.#over(model, this.#sources.flags);
  }

  /** A profile, or a model of the same provider. Gives nothing for one of Claude's aliases that it does not have. */
  named(name: string, usual: ModelChoice): ModelChoice | undefined {
    if (Object.hasOwn(this.#sources.settings.profiles ?? {}, name)) return this.#over(usual, { profile: name });
    const model = this.#sources.providers.modelForAlias(name, usual);
    return model === undefined ? undefined : this.#over(usual, { model });
  }

  forSummary({ model }: Pick<TaskState, "model">): ModelChoice {
    const profile = this.#sources.settings.condense?.profile;
    return profile === undefined ? model : this.#over(model, { profile });
  }

  #over(model: ModelChoice, flags: RunOptions): ModelChoice {
    const { profiles } = this.#sources.settings;
    return this.#usable(resolveModel({ flags, env: {}, settings: { ...model, profiles } }));
  }

  #usable(wanted: Partial<ModelChoice>): ModelChoice {
    const { providers, needsPrice } = this.#sources;
    const choice = providers.choose(wanted);
    if (needsPrice && !providers.infoOf(choice).price && !habitsOf(choice.provider).statesCost) {
      const remedy =
        'Try `troupe models --refresh`, give it one under "models" in the settings, or limit tokens instead.';
      throw new UsageError(`A limit on cost needs a price, and ${choice.model} has none. ${remedy}`);
    }
    return choice;
  }
}
