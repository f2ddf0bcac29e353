import { type ModelChoice, messageOf } from "@troupe/protocol";
import type { Providers } from "@troupe/providers";
import { loadProjectTools, type ProjectToolOptions, type ProjectTools } from "@troupe/tools";

/** The project's tools, with the endpoints that its settings name. One that cannot be used costs only a warning. */
export function loadTools(surroundings: ProjectToolOptions, providers: Providers): Promise<ProjectTools> {
  function endpoint(setting: "embeddings" | "imageGeneration"): ModelChoice | undefined {
    const wanted = surroundings.project.settings[setting];
    if (!wanted) return undefined;
    try {
      // A provider's default model is one for chat.
      if (!wanted.model) throw new Error("It names no model.");
      return providers.choose(wanted);
    } catch (error) {
      surroundings.warn(`The setting "${setting}" is skipped. ${messageOf(error)}`);
      return undefined;
    }
  }

  const embedder = endpoint("embeddings");
  const painter = endpoint("imageGeneration");
  return loadProjectTools({
    ...surroundings,
    embed: embedder && ((texts, signal) => providers.embed(embedder, texts, signal)),
    embeddingModel: embedder && `${embedder.provider}/${embedder.model}`,
    generateImage: painter && ((order, signal) => providers.generateImage(painter, order, signal)),
  });
}
