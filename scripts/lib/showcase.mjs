// A scripted run that has a little of everything in view at once, for the pictures of the web app.
import { setTimeout as sleep } from "node:timers/promises";

export const PROMPT = "Add rate limiting to the public API, with tests and docs";

export const FILES = {
  "src/server.js": `import { router } from "./routes.js";
import { authenticate } from "./auth.js";

export function createApp(app) {
  app.use(authenticate);
  app.use("/v1", router);
  return app;
}
`,
  "src/auth.js": "export const authenticate = (request, response, next) => next();\n",
  "src/routes.js": "export const router = [];\n",
  "docs/api.md": "# API\n",
  "check.sh": 'sleep "$1"; echo "ok 1 refills at the set rate"; echo "ok 2 refuses a burst"; echo "2 passed"\n',
};

const LIMITER = `export function tokenBucket({ rate, burst }) {
  const buckets = new Map();
  return (key, now = Date.now()) => {
    const last = buckets.get(key) ?? { tokens: burst, at: now };
    const tokens = Math.min(burst, last.tokens + ((now - last.at) * rate) / 1000);
    buckets.set(key, { tokens: Math.max(tokens - 1, 0), at: now });
    return tokens >= 1;
  };
}
`;

const JOBS = {
  survey: "Find where requests enter the server",
  limiter: "Write a token-bucket limiter",
  wire: "Put the limiter in front of /v1",
  tests: "Test bursts and refills",
  docs: "Document the limits and the 429 reply",
  client: "Make the client honour Retry-After",
};

export function showcase({ byMark, call, finish, inOrder, perTurn, use }) {
  const after = (seconds, reply) => ({ delayMs: seconds * 1000, ...reply });
  const read = (path) => use("read_file", { path });
  const write = (path, content) => use("write_to_file", { path, content });
  const check = (seconds) => use("execute_command", { command: `sh check.sh ${seconds}` });
  const subtask = (message, mode = "code") => call("new_task", { mode, message });
  const { survey, ...rest } = JOBS;
  const todos = call("update_todo_list", {
    todos: [`[x] ${survey}`, ...Object.values(rest).map((job) => `[-] ${job}`)].join("\n"),
  });
  const allDone = call("update_todo_list", {
    todos: Object.values(JOBS)
      .map((job) => `[x] ${job}`)
      .join("\n"),
  });
  const wire = {
    reasoning: "Limits are for each key, so the limiter has to come after authentication.",
    text: "Every public route goes through `createApp`. I'll limit **after** authentication, so each key has its own bucket.",
    ...use("edit", {
      file_path: "src/server.js",
      old_string: '  app.use("/v1", router);',
      new_string: '  const limit = rateLimit({ rate: 10, burst: 50 });\n  app.use("/v1", limit, router);',
    }),
  };
  const script = byMark({
    [PROMPT]: perTurn(
      after(1.2, { reasoning: "First see how a request gets in.", calls: [subtask(survey, "ask")] }),
      after(1.6, {
        text: "There is one way in, so the five parts are independent:\n\n- the **limiter** itself\n- its place in `createApp`\n- tests, docs and the client",
        calls: [todos, ...Object.values(rest).map((job) => subtask(job))],
      }),
      {
        calls: [
          allDone,
          ...finish("`/v1` now allows **10 requests a second** for each key, in bursts of up to 50.").calls,
        ],
      },
    ),
    [survey]: perTurn(
      after(0.9, read("src/server.js")),
      after(1.1, { text: "Everything passes through `createApp`." }),
    ),
    [JOBS.limiter]: perTurn(
      after(2.4, write("src/limiter.js", LIMITER)),
      after(0.8, check(1.5)),
      after(0.9, finish("Added tokenBucket in src/limiter.js.")),
    ),
    [JOBS.wire]: perTurn(
      after(1.5, read("src/server.js")),
      after(1.3, read("src/auth.js")),
      after(2, wire),
      after(1.7, use("execute_command", { command: "node bench/load.js --rate 200" })),
    ),
    [JOBS.tests]: perTurn(after(1.8, check(2)), after(2.8, write("test/limiter.js", "// …\n")), after(0.8, check(9))),
    [JOBS.docs]: inOrder(
      after(1.1, read("docs/api.md")),
      after(1, { error: { status: 529, message: "Overloaded", headers: { "retry-after": "2" } } }),
      after(2.1, write("docs/api.md", "# API\n\nA key may make 10 requests a second.\n")),
      after(0.7, finish("The limits are in docs/api.md.")),
    ),
    [JOBS.client]: perTurn(after(2, read("src/routes.js")), after(2.6, check(1.2)), () =>
      sleep(12_000).then(() => finish()),
    ),
    "Migrate ": perTurn(
      ({ model, prompt }) =>
        after(0.5, write("notes.txt", model === "small" && /[25]/.test(prompt.slice(0, 45)) ? "" : "done\n")),
      after(0.4, finish("Migrated.")),
    ),
  });
  return async (request) => {
    const cacheReadTokens = request.turn === 0 ? 5200 : 7400 + 1900 * request.turn;
    const usage = {
      inputTokens: 300 + (request.raw.length % 1100),
      outputTokens: 240 + (request.raw.length % 500),
      cacheReadTokens,
    };
    return { usage, ...(await script(request)) };
  };
}
