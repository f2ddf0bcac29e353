import type { Catalogue } from "../index.ts";
import { en } from "./en.ts";
import { zhCN } from "./zh-CN.ts";

/** The page's map, charts and requests. What a state or a transition means is kept with its machine. */
export const inspector: Catalogue<typeof en> = { en, "zh-CN": zhCN };
