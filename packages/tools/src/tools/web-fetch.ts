import { lookup } from "node:dns/promises";
import * as z from "zod";
import { tool } from "../tool.ts";
import type { FetchOptions } from "../web/fetch-page.ts";

const isWebUrl = (text: string): boolean => /^https?:\/\//i.test(text) && URL.canParse(text);

const Parameters = z.object({
  url: z
    .string()
    .refine(isWebUrl, { error: "must be a URL that starts with http:// or https://", abort: true })
    .refine((url) => !new URL(url).username && !new URL(url).password, "must hold no user name or password"),
});

export function webFetch(given: Pick<FetchOptions, "env"> & Partial<FetchOptions>) {
  const options: FetchOptions = { resolve: (name) => lookup(name, { all: true }), limitSeconds: 30, ...given };
  return tool({
    name: "web_fetch",
    description: "Fetch a web page, and get its main text as Markdown. It runs no JavaScript and signs in nowhere.",
    parameters: Parameters,
    kind: "read",
    group: "web",
    usesFolder: false,

    async hostApproval({ url }, policy) {
      const route = await (await import("../web/access.ts")).routeTo(new URL(url), policy, options);
      return "why" in route ? route : undefined;
    },

    run: async ({ url }, { call, signal }) =>
      (await import("../web/fetch-page.ts")).fetchPage(new URL(url), call.policy, options, signal),
  });
}
