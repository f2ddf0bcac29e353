import type { SessionConfigOption } from "@agentclientprotocol/sdk";
import { type ModelChoice, UsageError } from "@troupe/protocol";
import type { ModelFlags, Models } from "../models.ts";

/** The models that an editor offers for one conversation, and the one that the person picked. */
export class ModelMenu {
  readonly #models: Models;
  /** What the server of the conversation's first model has, once it has said so. */
  #served: { by: ModelChoice; ids: string[] } | undefined;
  /** The task takes it up with the next prompt. */
  picked: { value: string; flags: ModelFlags } | undefined;

  constructor(models: Models) {
    this.#models = models;
  }

  async askServer(usual: ModelChoice): Promise<void> {
    const { models } = await this.#models.served(usual);
    this.#served = { by: usual, ids: models.map(({ id }) => id) };
  }

  /** `usual` is the model that holds unless one is picked. */
  option(usual: ModelChoice): SessionConfigOption {
    const options = this.#entries(usual).map(({ value, label, detail }) => ({
      value,
      name: label,
      description: detail,
    }));
    const currentValue = this.picked?.value ?? idOf(usual);
    return { type: "select", id: "model", name: "Model", category: "model", currentValue, options };
  }

  pick(value: unknown, usual: ModelChoice): void {
    const entry = this.#entries(usual).find((candidate) => candidate.value === value);
    if (!entry) throw new UsageError(`There is no model ${JSON.stringify(value)} to choose.`);
    // Now, rather than at the next prompt, is the time to hear that a model cannot be used.
    this.#models.chosen(entry.flags);
    this.picked = entry;
  }

  #entries(usual: ModelChoice) {
    const { by = usual, ids = [] } = this.#served ?? {};
    const items = [...this.#models.items(by, "profile", ids), ...this.#models.items(usual, "profile")];
    const entries = items.map(({ value: flags, ...item }) => ({ ...item, flags, value: idOf(flags) }));
    return entries.filter(({ value }, index) => entries.findIndex((other) => other.value === value) === index);
  }
}

const idOf = ({ profile, provider, model }: ModelFlags): string =>
  profile === undefined ? `${provider}/${model}` : `profile:${profile}`;
