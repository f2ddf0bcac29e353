import {
  type Chunk,
  type Failure,
  firstChars,
  type Image,
  type ModelChoice,
  type ModelInfo,
  type Provider,
  UsageError,
} from "@troupe/protocol";
import { catchError, defer, map, of } from "rxjs";
import { type Catalogue, createCatalogue } from "./catalogue.ts";
import { connect } from "./connect.ts";
import type { Connection } from "./connection.ts";
import { defaultProvider, type Endpoint, type Env, endpointOf, withoutKeys } from "./endpoint.ts";
import { exchange } from "./exchange.ts";
import { failed, failureOf } from "./failure.ts";
import { entryOf, PRESETS } from "./presets.ts";

const MAX_MESSAGE_CHARACTERS = 2000;

export interface ProvidersOptions {
  /** The only source of keys, URLs and proxies. */
  env: Env;
  /** Rows for the catalogue, by a model's id or by `provider/id`. */
  models?: Record<string, ModelInfo>;
  /** One's own providers, by name. They win over built-in ones. */
  custom?: Record<string, Provider>;
}

export interface Providers extends Provider, Pick<Catalogue, "infoOf" | "costOf"> {
  /** Fills in the provider and the model. Throws a UsageError if they cannot be used. */
  choose(partial: Partial<ModelChoice>): ModelChoice;
  /** Starts loading what a request to this model will need. A failure shows in that request. */
  prepare(choice: ModelChoice): void;
  /** A vector for each text, in order. */
  embed(choice: ModelChoice, texts: readonly string[], signal?: AbortSignal): Promise<number[][]>;
  /** Draws a picture, or changes the one given. */
  generateImage(choice: ModelChoice, order: { prompt: string; image?: Image }, signal?: AbortSignal): Promise<Image>;
}

export function createProviders({ env, models, custom = {} }: ProvidersOptions): Providers {
  const catalogue = createCatalogue(models);
  const connections = new Map<string, Promise<Connection>>();

  function connectionTo(choice: ModelChoice): Promise<Connection> {
    const key = JSON.stringify(choice);
    let connection = connections.get(key);
    if (!connection) {
      connection = connect(endpointOf(choice, env), catalogue.modelOf(choice));
      connections.set(key, connection);
      connection.catch(() => connections.delete(key));
    }
    return connection;
  }

  function printable(failure: Failure, choice: ModelChoice): Failure {
    const message = withoutKeys(failure.message, choice, env).replace(/\s+/g, " ").trim();
    return { ...failure, message: firstChars(message, MAX_MESSAGE_CHARACTERS) };
  }

  async function withMedia<T>(
    choice: ModelChoice,
    signal: AbortSignal | undefined,
    use: (media: typeof import("./openai/media.ts"), endpoint: Endpoint) => Promise<T>,
  ): Promise<T> {
    const endpoint = endpointOf(choice, env);
    if (endpoint.preset.api !== "chat" && endpoint.preset.api !== "responses") {
      throw new UsageError(`The provider ${choice.provider} offers neither embeddings nor images.`);
    }
    return use(await import("./openai/media.ts"), endpoint).catch((error) => {
      signal?.throwIfAborted();
      throw new Error(printable(failureOf(error), choice).message);
    });
  }

  return {
    choose: (partial) => choose(partial, env, custom),
    prepare(choice) {
      if (!entryOf(custom, choice.provider))
        Promise.resolve(choice)
          .then(connectionTo)
          .catch(() => {});
    },
    infoOf: catalogue.infoOf,
    costOf: catalogue.costOf,
    stream(request) {
      const choice = request.model;
      return defer(
        () => entryOf(custom, choice.provider)?.stream(request) ?? exchange(connectionTo(choice), request),
      ).pipe(
        catchError((error) => of(failed(failureOf(error)))),
        map((chunk): Chunk => (chunk.type === "failure" ? failed(printable(chunk.failure, choice)) : chunk)),
      );
    },
    embed: (choice, texts, signal) =>
      withMedia(choice, signal, (media, endpoint) => media.embed(endpoint, choice.model, texts, signal)),
    generateImage: (choice, order, signal) =>
      withMedia(choice, signal, (media, endpoint) =>
        media.generateImage(endpoint, { ...order, model: choice.model }, signal),
      ),
  };
}

function choose(partial: Partial<ModelChoice>, env: Env, custom: Record<string, Provider>): ModelChoice {
  if (partial.apiKeyEnv && !partial.provider) {
    throw new UsageError(`Name the provider that the key in ${partial.apiKeyEnv} is for.`);
  }
  const provider = partial.provider ?? defaultProvider(env);
  if (entryOf(custom, provider)) return { ...partial, provider, model: partial.model ?? provider };
  if (!entryOf(PRESETS, provider)) {
    const names = Object.keys({ ...PRESETS, ...custom }).join(", ");
    throw new UsageError(`Unknown provider ${JSON.stringify(provider)}. Choose from: ${names}.`);
  }
  const { preset, baseUrl } = endpointOf({ ...partial, provider }, env);
  const model = partial.model || preset.defaultModel;
  if (!model) throw new UsageError(`The provider ${provider} has no default model: name one with --model.`);
  // A URL from the environment becomes part of the choice, so that a resumed task reaches the same server.
  return { ...partial, provider, model, ...(baseUrl !== preset.baseUrl && { baseUrl }) };
}
