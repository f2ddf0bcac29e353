export { workflowLoader } from "./loader.ts";
