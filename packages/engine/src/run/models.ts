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

type TaskModels = Pick<TaskState, "model" | "usualModel">;

const keyOf = ({ provider, baseUrl, model }: ModelChoice): string => JSON.stringify([provider, baseUrl, model]);

/** Which model a task gets. Each method throws a `UsageError` if that model cannot be used. */
export class Models {
  readonly #sources: Sources;
  /** Those that have used up a task's retries in this run. */
  readonly #overloaded = new Set<string>();

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  forNewTree(mode: string): ModelChoice {
    return this.#checkingFallbacks(this.#usable(resolveModel({ ...this.#sources, mode })));
  }

  /** For a child of the task, or for the task itself once it has switched. */
  forMode(mode: string, task: TaskModels & Pick<TaskState, "mode">): ModelChoice {
    if (task.model.provider === IMPORTED_MODEL.provider) return this.forNewTree(mode);
    const { modeProfiles = {} } = this.#sources.settings;
    const differs = mode !== task.mode && [mode, task.mode].some((slug) => Object.hasOwn(modeProfiles, slug));
    return differs ? this.forNewTree(mode) : (task.usualModel ?? task.model);
  }

  /** A task keeps the model that it had, whatever the settings say by now. Only the caller's options change it. */
  forResumed({ model }: Pick<TaskState, "model">): ModelChoice {
    return this.#checkingFallbacks(this.#over(model, this.#sources.flags));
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

  noteOverloaded(model: ModelChoice): void {
    this.#overloaded.add(keyOf(model));
  }

  isOverloaded(model: ModelChoice): boolean {
    return this.#overloaded.has(keyOf(model));
  }

  /** The first fallback that could take over from the task's present model. It never throws. */
  fallbackFor({ model, usualModel = model }: TaskModels): ModelChoice | undefined {
    const usable = this.#fallbackNames.flatMap((name) => {
      try {
        return this.named(name, usualModel) ?? [];
      } catch (error) {
        // A subtask may be at another provider than the one for which the list was checked.
        if (error instanceof UsageError) return [];
        throw error;
      }
    });
    return usable.find((other) => keyOf(other) !== keyOf(model) && !this.isOverloaded(other));
  }

  get #fallbackNames(): readonly string[] {
    return this.#sources.flags.fallbackModels ?? this.#sources.settings.fallbackModels ?? [];
  }

  /** A fallback that lacks a key or a price should show at the start, and not in an outage. */
  #checkingFallbacks(model: ModelChoice): ModelChoice {
    for (const name of this.#fallbackNames) this.named(name, model);
    return model;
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
