export { cachesPrefixes } from "./catalogue.ts";
export { defaultProvider, keyVariables, listProviders, type ProviderStatus } from "./endpoint.ts";
export { expandHeaders } from "./headers.ts";
export { habitsOf } from "./presets.ts";
export { createProviders, type Listing, type Providers, type ProvidersOptions } from "./providers.ts";
export { createRateGate, type RateGate } from "./rate-gate.ts";
