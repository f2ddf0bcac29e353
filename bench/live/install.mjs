// Installs the programs and the model for the live runs. The first time takes about 8 GB for a while.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { availableParallelism, homedir } from "node:os";
import { join } from "node:path";

const REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
const FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];
const MODEL = "SmolLM2-1.7B-Instruct";

export const cache = process.env.LIVE_CACHE ?? join(homedir(), ".cache", "troupe-live");
export const threads = process.env.LIVE_THREADS ?? String(availableParallelism());

const run = (program, ...args) => execFileSync(program, args, { stdio: ["ignore", "ignore", "inherit"] });

/** The `bin` folder of an environment with these packages from conda-forge. */
export function fromCondaForge(name, ...packages) {
  const prefix = join(cache, name);
  if (!existsSync(join(prefix, "bin")))
    run("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", ...packages);
  return join(prefix, "bin");
}

export const llamaProgram = (name) => join(fromCondaForge("llama", "llama.cpp=*=cpu*"), name);

/** The path of the model's 4-bit GGUF file. */
export function weights() {
  const path = join(cache, `${MODEL}-Q4_K_M.gguf`);
  if (existsSync(path)) return path;
  const folder = join(cache, MODEL);
  mkdirSync(folder, { recursive: true });
  for (const name of FILES.filter((name) => !existsSync(join(folder, name)))) {
    run("curl", "-fL", "-o", join(folder, "download"), `https://huggingface.co/${REPOSITORY}/resolve/main/${name}`);
    renameSync(join(folder, "download"), join(folder, name));
  }
  const [whole, quantised] = [join(folder, "whole.gguf"), join(folder, "quantised.gguf")];
  run(join(fromCondaForge("gguf", "gguf"), "python"), join(import.meta.dirname, "to_gguf.py"), folder, whole);
  run(llamaProgram("llama-quantize"), whole, quantised, "Q4_K_M", threads);
  renameSync(quantised, path);
  rmSync(folder, { recursive: true });
  return path;
}
