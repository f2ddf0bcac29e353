// Serves the small model on loopback, one request at a time and with no randomness.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cache, fromCondaForge, llamaProgram, threads, weights } from "./install.mjs";

const model = "smollm2:1.7b";
const contextWindow = 8192;

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Gives the function that stops it, once it answers at `url`. */
async function serve(program, args, env, url) {
  const log = join(cache, "server.log");
  const server = spawn(program, args.map(String), { env, stdio: ["ignore", "ignore", openSync(log, "w")] });
  const exited = once(server, "exit");
  process.once("exit", () => server.kill());
  while (!(await fetch(url).catch(() => undefined))?.ok) {
    if (server.exitCode !== null) throw new Error(`${program} did not start. See ${log}`);
    await sleep(500);
  }
  return () => Promise.all([server.kill(), exited]);
}

export async function startLlama() {
  const port = await freePort();
  const args = [
    ...["--model", weights(), "--alias", model, "--chat-template-file", join(import.meta.dirname, "llama.jinja")],
    ...["--host", "127.0.0.1", "--port", port, "--no-webui", "--ctx-size", contextWindow, "--parallel", 1],
    ...["--threads", threads, "--temp", 0],
    // conda-forge's build has no instructions for 16-bit floats.
    ...["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"],
  ];
  // The linear algebra library would otherwise start a thread for each core.
  const env = { OMP_NUM_THREADS: threads, MKL_NUM_THREADS: threads };
  const close = await serve(llamaProgram("llama-server"), args, env, `http://127.0.0.1:${port}/health`);
  return {
    choice: { provider: "openai-compatible", model, baseUrl: `http://127.0.0.1:${port}/v1`, contextWindow },
    close,
  };
}

/** Unlike that of llama.cpp, conda-forge's build of Ollama uses AVX2. */
export async function startOllama() {
  const ollama = join(fromCondaForge("ollama", "ollama=*=cpu*"), "ollama");
  const url = `http://127.0.0.1:${await freePort()}`;
  const env = {
    HOME: cache,
    OLLAMA_HOST: url,
    OLLAMA_NO_CLOUD: "1",
    OLLAMA_NUM_PARALLEL: "1",
    OLLAMA_KEEP_ALIVE: "1h",
    // It is made for GPUs.
    OLLAMA_FLASH_ATTENTION: "0",
  };
  const definition = [
    `FROM ${weights()}`,
    `TEMPLATE """${readFileSync(join(import.meta.dirname, "ollama.gotmpl"), "utf8")}"""`,
    `PARAMETER num_ctx ${contextWindow}`,
    `PARAMETER num_thread ${threads}`,
    // Code repeats itself, and must not be punished for it.
    "PARAMETER repeat_penalty 1",
    "PARAMETER temperature 0",
  ];
  const close = await serve(ollama, ["serve"], env, url);
  writeFileSync(join(cache, "Modelfile"), definition.join("\n"));
  execFileSync(ollama, ["create", model, "--file", join(cache, "Modelfile")], { env, stdio: "pipe" });
  return { choice: { provider: "ollama", model, baseUrl: `${url}/v1`, contextWindow }, close };
}
