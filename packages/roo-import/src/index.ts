export { type RooTree, readRooHistory } from "./history/index.ts";
export { importRooSetup } from "./setup/index.ts";
export { findRooSources } from "./sources.ts";
