import { findSecrets } from "@troupe/engine";
import { type Env, loadProject, type Project } from "@troupe/project";
import { Settings } from "@troupe/project/settings-schema";
import { Hook, Mode } from "@troupe/protocol";
import * as z from "zod";

const MODEL_VARIABLES = ["TROUPE_PROVIDER", "TROUPE_MODEL", "TROUPE_PROFILE", "TROUPE_BASE_URL"];

/** The caller's settings and rules for a workspace, which a worker follows. It has the names of key variables, never their values. */
export const ProjectSpec = z.object({
  /** The workspace when the run began. Skills, MCP servers and custom tools are read from a checkout of it. */
  snapshot: z.string(),
  trusted: z.boolean().or(z.literal("partial")),
  /** The caller's choice of model, where it comes from the environment. */
  variables: z.record(z.string(), z.string()),
  project: z.object({
    // The value of a header may be a key.
    settings: Settings.omit({ headers: true }),
    modes: z.array(Mode),
    rules: z.array(
      z.object({ file: z.string(), text: z.string(), mode: z.string().optional(), paths: z.string().optional() }),
    ),
    hooks: z.array(Hook).default([]),
    deniedHosts: z.array(z.string()).default([]),
    askRules: z.array(z.string()).default([]),
    ignore: z.string(),
    protect: z.string(),
    readOnly: z.string().optional(),
  }),
});
export type ProjectSpec = z.infer<typeof ProjectSpec>;

export const projectSpecName = (workspace: string): string => `stand-in ${workspace}`;

export function describeProject(project: Project, snapshot: string, env: Env): ProjectSpec {
  const variables = Object.fromEntries(MODEL_VARIABLES.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
  const trusted = project.partlyTrusted ? "partial" : project.trusted;
  return ProjectSpec.parse({ snapshot, trusted, variables, project });
}

/** The worker's own choice of model counts only if the caller's environment made none. */
export function envWith({ variables }: ProjectSpec, env: Env): Env {
  if (Object.keys(variables).length === 0) return env;
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !MODEL_VARIABLES.includes(name))),
    ...variables,
  };
}

/** The caller's project, in a worker's checkout. Whoever runs the worker keeps their own safeguards too. */
export async function projectIn(checkout: string, spec: ProjectSpec, env: Env): Promise<Project> {
  const own = await loadProject({ workspace: checkout, env, trust: spec.trusted });
  const theirs = spec.project.settings;
  const settings = {
    ...theirs,
    headers: own.settings.headers,
    denyCommands: [...(theirs.denyCommands ?? []), ...(own.settings.denyCommands ?? [])],
    sandbox: theirs.sandbox || own.settings.sandbox,
    allowHosts: own.settings.sandbox ? own.settings.allowHosts : theirs.allowHosts,
  };
  const deniedHosts = [...spec.project.deniedHosts, ...own.deniedHosts];
  const askRules = [...spec.project.askRules, ...own.askRules];
  const hostsAreFixed = own.settings.sandbox;
  return { ...own, ...spec.project, settings, deniedHosts, askRules, hostsAreFixed, warnings: [] };
}

/** Rows run under the caller's settings, which do not know that these variables of the worker's hold keys. */
export async function withoutOwnKeys(env: Env, home: string): Promise<Env> {
  const { settings } = await loadProject({ workspace: home, env });
  const [bare, usual] = [findSecrets(env, settings, []).envWithoutKeys, findSecrets(env, {}, []).envWithoutKeys];
  return Object.fromEntries(Object.entries(env).filter(([name]) => name in bare || !(name in usual)));
}
