import { isDeepStrictEqual } from "node:util";
import type { SessionConfigOption, SessionModeState } from "@agentclientprotocol/sdk";
import { skillsFor } from "@troupe/project";
import { IMPORTED_MODEL, type ModelChoice, type TaskState, UsageError } from "@troupe/protocol";
import type { SessionOptions } from "@troupe/runtime";
import { withModel } from "../models.ts";
import type { Editor } from "./editor.ts";
import { ModelMenu } from "./model-menu.ts";
import type { Setting } from "./setting.ts";

/** The modes, models and commands that an editor offers in one conversation, and what the person has chosen. */
export class Choices {
  readonly #editor: Editor;
  readonly #setting: Setting;
  readonly #root: () => TaskState | undefined;
  readonly #menu: ModelMenu;
  /** The pick that the present run was started with. */
  #runsOn: ModelMenu["picked"];
  /** As the editor shows it. The task takes it up with the next prompt. */
  #mode: string;

  constructor(editor: Editor, setting: Setting, root: () => TaskState | undefined) {
    this.#editor = editor;
    this.#setting = setting;
    this.#root = root;
    this.#menu = new ModelMenu(setting.models);
    this.#mode = this.#known(setting.options.mode ?? setting.project.settings.mode ?? "code");
  }

  /** For the conversation's next run. */
  get options(): SessionOptions {
    return { ...withModel(this.#setting.options, this.#menu.picked?.flags), mode: this.#mode };
  }

  /** Called for each prompt. True if the mode or the model differs from the present run's. */
  takeUp(): boolean {
    const differs = this.#mode !== this.#root()?.mode || this.#menu.picked !== this.#runsOn;
    this.#runsOn = this.#menu.picked;
    return differs;
  }

  /** For a task that has just been loaded, of which the editor knows nothing yet. */
  adoptMode(): void {
    this.#mode = this.#root()?.mode ?? this.#mode;
  }

  /** Tells the editor that the task has switched its mode by itself. */
  followMode(slug: string): void {
    if (slug === this.#mode) return;
    this.#mode = slug;
    this.#editor.update({ sessionUpdate: "current_mode_update", currentModeId: slug });
    this.#offerOptions();
    this.offerCommands();
  }

  modes(): SessionModeState {
    const availableModes = this.#setting.project.modes.map(({ slug, name, description, whenToUse }) => ({
      id: slug,
      name,
      description: description ?? whenToUse,
    }));
    return { currentModeId: this.#mode, availableModes };
  }

  setMode(slug: string): void {
    this.#mode = this.#known(slug);
    this.offerCommands();
  }

  /** An editor that shows these ignores `modes`, so the mode is among them. */
  configOptions(): SessionConfigOption[] {
    const { currentModeId: currentValue, availableModes } = this.modes();
    const options = availableModes.map(({ id, ...mode }) => ({ value: id, ...mode }));
    const usual = this.#usualModel;
    return [
      { type: "select", id: "mode", name: "Mode", category: "mode", currentValue, options },
      ...(usual ? [this.#menu.option(usual)] : []),
    ];
  }

  configure(id: string, value: unknown): SessionConfigOption[] {
    const usual = this.#usualModel;
    if (id === "mode") this.setMode(String(value));
    else if (id === "model" && usual) this.#menu.pick(value, usual);
    else throw new UsageError(`There is no option "${id}".`);
    return this.configOptions();
  }

  /** Adds the models that the server has to the editor's list. */
  async offerModels(): Promise<void> {
    const usual = this.#usualModel;
    if (!usual) return;
    const before = this.configOptions();
    await this.#menu.askServer(usual);
    if (!isDeepStrictEqual(before, this.configOptions())) this.#offerOptions();
  }

  #offerOptions(): void {
    this.#editor.update({ sessionUpdate: "config_option_update", configOptions: this.configOptions() });
  }

  offerCommands(): void {
    const { project } = this.#setting;
    const commands = new Map(
      [...skillsFor(project, this.#mode), ...project.commands, ...project.mcpPrompts].map((one) => [one.name, one]),
    );
    const availableCommands = [...commands.values()].map((command) => ({
      name: command.name,
      description: command.description ?? "",
      input: "argumentHint" in command && command.argumentHint ? { hint: command.argumentHint } : undefined,
    }));
    this.#editor.update({ sessionUpdate: "available_commands_update", availableCommands });
  }

  /** The model that holds unless the person picks one. With no key there is none, and a prompt says why. */
  get #usualModel(): ModelChoice | undefined {
    const { models, options } = this.#setting;
    const root = this.#root();
    const model = root?.usualModel ?? root?.model;
    try {
      return models.chosen(model && model.provider !== IMPORTED_MODEL.provider ? model : options, this.#mode);
    } catch (error) {
      if (error instanceof UsageError) return undefined;
      throw error;
    }
  }

  #known(slug: string): string {
    const slugs = this.#setting.project.modes.map((mode) => mode.slug);
    if (!slugs.includes(slug)) throw new UsageError(`There is no mode "${slug}". The modes are ${slugs.join(", ")}.`);
    return slug;
  }
}
