import { languageOf } from "@troupe/i18n";
import type { Env } from "@troupe/project";

export const languageIn = (env: Env) => languageOf([env.TROUPE_LANG || env.LC_ALL || env.LC_MESSAGES || env.LANG]);
