import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadProject } from "@troupe/project";
import type { HostCall, Outcome } from "@troupe/protocol";
import { cleanEnv, scratchDir } from "@troupe/testkit";
import { lastValueFrom } from "rxjs";
import { onTestFinished } from "vitest";
import { createToolHost, loadProjectTools, type ProjectToolOptions } from "../src/index.ts";

type Files = Parameters<typeof scratchDir>[0];

interface CallOptions extends Partial<HostCall> {
  signal?: AbortSignal;
}

/** A trusted project with these files, and a host with all of its tools, put together as the runtime does it. */
export async function inProject(files: Files, options: Partial<ProjectToolOptions> & { root?: string } = {}) {
  const { root = scratchDir(files), home = scratchDir() } = options;
  const env = { ...cleanEnv(home), TROUPE_HOME: home };
  const project = await loadProject({ workspace: root, env, trust: true });
  const warnings: string[] = [];
  const { tools, mcp, close } = await loadProjectTools({
    project,
    home,
    env,
    warn: (line) => warnings.push(line),
    ...options,
  });
  onTestFinished(close);
  const host = createToolHost({ ...project.settings, stateDir: join(home, "tree"), env, tools, mcp });

  function modeOf(slug: string) {
    const mode = project.modes.find((candidate) => candidate.slug === slug);
    if (!mode) throw new Error(`There is no mode ${slug}`);
    return mode;
  }
  const { ignore, protect } = project;
  const policy = {
    allow: ["edit", "mcp"],
    allowCommands: [],
    denyCommands: [],
    ignore,
    protect,
    sandbox: false,
  } as const;
  const hostCall = (name: string, args: Record<string, unknown>, overrides: Partial<HostCall> = {}): HostCall => ({
    taskId: "task",
    call: { type: "call", id: "call", name, args },
    folder: { root, originals: [] },
    mode: modeOf("code"),
    modes: project.modes.map(({ slug }) => slug),
    policy,
    seen: {},
    ...overrides,
  });

  async function call(name: string, args: Record<string, unknown> = {}, more: CallOptions = {}): Promise<Outcome> {
    const { signal = new AbortController().signal, ...overrides } = more;
    const planned = hostCall(name, args, overrides);
    const plan = await host.plan(planned);
    if (plan.step === "refuse") return plan.outcome;
    const writes = plan.step === "run" ? plan.writes : undefined;
    const last = await lastValueFrom(host.run({ ...planned, approved: false, writes }, signal));
    if (last.type !== "outcome") throw new Error("The call ended without an outcome");
    return last.outcome;
  }

  const specs = (mode = "code", model = "some-model") => host.specs(modeOf(mode), { provider: "test", model });
  const offered = (mode?: string, model?: string) => specs(mode, model).map(({ name }) => name);
  const read = (path: string) => readFileSync(join(root, path), "utf8");
  return { root, home, env, mcp, host, policy, warnings, modeOf, hostCall, call, specs, offered, read, close };
}

export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
