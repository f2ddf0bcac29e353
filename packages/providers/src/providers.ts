import {
  type Adjustments,
  type Chunk,
  type Failure,
  firstChars,
  type Image,
  type ModelChoice,
  type ModelInfo,
  type ModelRequest,
  messageOf,
  type Provider,
  UsageError,
  type WireRequest,
} from "@troupe/protocol";
import { catchError, defer, map, of } from "rxjs";
import { type Catalogue, createCatalogue } from "./catalogue.ts";
import { connect } from "./connect.ts";
import type { Connection } from "./connection.ts";
import {
  defaultProvider,
  type Endpoint,
  type Env,
  endpointOf,
  keyVariableOf,
  setting,
  withoutKeys,
} from "./endpoint.ts";
import { exchange } from "./exchange.ts";
import { failed, failureOf, judged } from "./failure.ts";
import type { CustomHeaders } from "./headers.ts";
import { entryOf, PRESETS } from "./presets.ts";
import { Windows } from "./windows.ts";

const MAX_MESSAGE_CHARACTERS = 2000;
/** Google says it with a 400. */
const ABOUT_THE_KEY = /^HTTP 401|api[_ -]key/i;
const LISTING_TIMEOUT_MS = 5000;

export interface ProvidersOptions {
  /** The only source of keys, URLs and proxies. */
  env: Env;
  /** Rows for the catalogue, by a model's id or by `provider/id`. */
  models?: Record<string, ModelInfo>;
  headers?: CustomHeaders;
  /** The state folder, which holds the catalogue once it has been refreshed. */
  home?: string;
  /** One's own providers, by name. They win over built-in ones. */
  custom?: Record<string, Provider>;
}

export interface Listing {
  source: "server" | "catalogue";
  /** Why the server's own list could not be had. */
  problem?: string;
  models: (ModelInfo & { id: string })[];
}

export interface Providers extends Provider, Catalogue {
  /** Fills in the provider and the model. Throws a UsageError if they cannot be used. */
  choose(partial: Partial<ModelChoice>): ModelChoice;
  /** Starts loading what a request to this model will need. A failure shows in that request. */
  prepare(choice: ModelChoice): void;
  /**
   * Asks the server for the model's window, if a conversation of about this many tokens needs it. `infoOf` then has
   * the answer. Throws a UsageError if the window is too small to work in.
   */
  learnWindow(choice: ModelChoice, tokens: number, signal: AbortSignal): Promise<void>;
  /** What requests to this model have had to give up, if anything. */
  adjustmentsOf(choice: ModelChoice): Adjustments | undefined;
  /** The request as `stream` puts it on the wire, without sending it. Throws a UsageError for one's own provider. */
  rebuild(request: ModelRequest, adjusted?: Adjustments): Promise<WireRequest>;
  /** What the provider's server has, or else what the catalogue knows. Throws a UsageError if it cannot be used. */
  listModels(partial: Partial<ModelChoice>): Promise<Listing>;
  /** A vector for each text, in order. */
  embed(choice: ModelChoice, texts: readonly string[], signal?: AbortSignal): Promise<number[][]>;
  /** Draws a picture, or changes the one given. */
  generateImage(choice: ModelChoice, order: { prompt: string; image?: Image }, signal?: AbortSignal): Promise<Image>;
}

export function createProviders({ env, models, headers = {}, home, custom = {} }: ProvidersOptions): Providers {
  const catalogue = createCatalogue(models, home);
  const connections = new Map<string, Promise<Connection>>();
  const adjustments = new Map<string, Adjustments>();
  const windows = new Windows({
    knownWindowOf: (choice) => catalogue.knownOf(choice).contextWindow,
    endpointOf: (choice) => (entryOf(custom, choice.provider) ? undefined : endpointOf(choice, env, headers)),
  });

  function connectionTo(choice: ModelChoice): Promise<Connection> {
    const key = JSON.stringify(choice);
    let connection = connections.get(key);
    if (!connection) {
      connection = connect(endpointOf(choice, env, headers), catalogue.modelOf(choice), (kept) =>
        adjustments.set(key, kept),
      );
      connections.set(key, connection);
      connection.catch(() => connections.delete(key));
    }
    return connection;
  }

  function printable(failure: Failure, choice: ModelChoice): Failure {
    const message = withoutKeys(failure.message, choice.apiKeyEnv, env, headers).replace(/\s+/g, " ").trim();
    return { ...failure, message: firstChars(message, MAX_MESSAGE_CHARACTERS) };
  }

  /** A provider says only that the key is bad, and a person may have several. */
  function namingKey(failure: Failure, choice: ModelChoice): Failure {
    const keyVariable = failure.kind === "outage" && ABOUT_THE_KEY.test(failure.message) && keyVariableOf(choice, env);
    if (!keyVariable) return failure;
    const source = setting(env, keyVariable) ? `the key is from ${keyVariable}` : `${keyVariable} is not set`;
    return { ...failure, keyVariable, message: `${failure.message} (${source})` };
  }

  async function withMedia<T>(
    choice: ModelChoice,
    signal: AbortSignal | undefined,
    use: (media: typeof import("./openai/media.ts"), endpoint: Endpoint) => Promise<T>,
  ): Promise<T> {
    const endpoint = endpointOf(choice, env, headers);
    if (endpoint.preset.api !== "chat" && endpoint.preset.api !== "responses") {
      throw new UsageError(`The provider ${choice.provider} offers neither embeddings nor images.`);
    }
    return use(await import("./openai/media.ts"), endpoint).catch((error) => {
      signal?.throwIfAborted();
      throw new Error(printable(failureOf(error), choice).message);
    });
  }

  async function listModels(partial: Partial<ModelChoice>): Promise<Listing> {
    const choice = choose({ ...partial, model: "any", contextWindow: undefined }, env, headers, custom);
    const described = (id: string, contextWindow?: number) => {
      const known = catalogue.knownOf({ ...choice, model: id });
      return { id, ...known, contextWindow: known.contextWindow ?? contextWindow };
    };
    const known = (problem?: string): Listing => {
      return {
        source: "catalogue",
        problem,
        models: catalogue.knownModels(choice.provider).map((id) => described(id)),
      };
    };
    // A cloud lists what an account may use through an API for administrators, if at all.
    if (entryOf(custom, choice.provider) || entryOf(PRESETS, choice.provider)?.resells) return known();
    try {
      const { askForModels } = await import("./listing.ts");
      const served = await askForModels(endpointOf(choice, env, headers), AbortSignal.timeout(LISTING_TIMEOUT_MS));
      const listed = served.map(({ id, contextWindow }) => described(id, contextWindow));
      return { source: "server", models: listed.sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true })) };
    } catch (error) {
      return known(
        printable({ kind: "transient", message: messageOf(error) || failureOf(error).message }, choice).message,
      );
    }
  }

  return {
    ...catalogue,
    listModels,
    infoOf: (choice) => catalogue.infoOf({ ...choice, contextWindow: windows.of(choice) }),
    learnWindow: (choice, tokens, signal) => windows.learn(choice, tokens, signal),
    choose: (partial) => choose(partial, env, headers, custom),
    prepare(choice) {
      if (!entryOf(custom, choice.provider))
        Promise.resolve(choice)
          .then(connectionTo)
          .catch(() => {});
    },
    stream(request) {
      const choice = request.model;
      const overflow = windows.overflowOf(request);
      if (overflow) return of(failed(overflow));
      const own = entryOf(custom, choice.provider);
      const reported = (failure: Failure): Chunk => {
        windows.note(choice, failure.contextWindow);
        return failed(namingKey(printable(failure, choice), choice));
      };
      return defer(() => own?.stream(request) ?? exchange(connectionTo(choice), request)).pipe(
        map((chunk) =>
          chunk.type === "failure" ? reported(own ? chunk.failure : judged(chunk.failure, request)) : chunk,
        ),
        catchError((error) => of(reported(failureOf(error)))),
      );
    },
    adjustmentsOf: (choice) => adjustments.get(JSON.stringify(choice)),
    async rebuild(request, adjusted) {
      const { model: choice } = request;
      if (entryOf(custom, choice.provider)) {
        throw new UsageError(`${choice.provider} is a program's own provider, and only that knows what it sends.`);
      }
      const { rebuild } = await import("./rebuild.ts");
      const wire = await rebuild(request, { ...catalogue.modelOf(choice), ...adjusted }, env, headers);
      return { ...wire, body: withoutKeys(wire.body, choice.apiKeyEnv, env, headers) };
    },
    embed: (choice, texts, signal) =>
      withMedia(choice, signal, (media, endpoint) => media.embed(endpoint, choice.model, texts, signal)),
    generateImage: (choice, order, signal) =>
      withMedia(choice, signal, (media, endpoint) =>
        media.generateImage(endpoint, { ...order, model: choice.model }, signal),
      ),
  };
}

function choose(
  partial: Partial<ModelChoice>,
  env: Env,
  headers: CustomHeaders,
  custom: Record<string, Provider>,
): ModelChoice {
  if (partial.apiKeyEnv && !partial.provider) {
    throw new UsageError(`Name the provider that the key in ${partial.apiKeyEnv} is for.`);
  }
  const provider = partial.provider ?? defaultProvider(env);
  if (entryOf(custom, provider)) return { ...partial, provider, model: partial.model ?? provider };
  if (!entryOf(PRESETS, provider)) {
    const names = Object.keys({ ...PRESETS, ...custom }).join(", ");
    throw new UsageError(`Unknown provider ${JSON.stringify(provider)}. Choose from: ${names}.`);
  }
  const { preset, baseUrl } = endpointOf({ ...partial, provider }, env, headers);
  const model = partial.model || preset.defaultModel;
  if (!model) throw new UsageError(`The provider ${provider} has no default model: name one with --model.`);
  // A URL from the environment becomes part of the choice, so that a resumed task reaches the same server.
  return { ...partial, provider, model, ...(baseUrl !== preset.baseUrl && { baseUrl }) };
}
