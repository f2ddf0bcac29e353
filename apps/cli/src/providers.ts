import { type Env, locations, type Settings } from "@troupe/project";
import { createProviders, type Providers } from "@troupe/providers";

/** The providers as a run under these settings would have them. */
export const providersFor = (env: Env, { models, headers }: Settings): Providers =>
  createProviders({ env, models, headers, home: locations(env).home });
