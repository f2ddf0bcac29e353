export const PRELUDE_FILE = "<troupe>";

/**
 * Runs inside the sandbox before the script, and defines its globals. It takes the host's three functions, and gives
 * the two that the host calls. Only JSON text crosses, in either direction.
 */
export const PRELUDE = `(post, spent, load, total) => {
  const { parse, stringify } = JSON;
  const send = (message) => post(stringify(message));
  const fromJson = (json) => (json === undefined ? undefined : parse(json));
  const shown = (value) => (typeof value === "string" || value instanceof Error ? String(value) : stringify(value));
  const described = (error) => ({ message: String(shown(error)), stack: String(error?.stack ?? "") });

  const waiting = new Map();
  let steps = 0;
  const step = (kind, input) =>
    new Promise((resolve, reject) => {
      // Made now, so that its stack has the line of the call.
      const error = new Error();
      send({ type: "step", id: ++steps, kind, input, stack: error.stack });
      waiting.set(steps, { resolve, reject, error });
    });

  const orNull = async (work) => {
    try {
      return await work();
    } catch (error) {
      send({ type: "dropped", ...described(error) });
      return null;
    }
  };
  const list = (name, items) => {
    if (Array.isArray(items)) return items;
    throw new TypeError(name + "() takes an array, and got " + shown(items));
  };
  const log = (...values) => void send({ type: "log", text: values.map(shown).join(" ") });

  const unrepeatable = (name) => () => {
    throw new Error(name + " would differ when the workflow is replayed. Pass the value in args, or get it with sh().");
  };
  const RealDate = Date;
  RealDate.now = unrepeatable("Date.now()");
  Math.random = unrepeatable("Math.random()");
  RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: unrepeatable("Date()"),
    construct: (target, values, newTarget) =>
      values.length === 0 ? unrepeatable("new Date()")() : Reflect.construct(target, values, newTarget),
  });

  Object.assign(globalThis, {
    Date: RealDate.prototype.constructor,
    agent: (prompt, options) => step("agent", { ...options, prompt }),
    draft: (prompt, options) => step("draft", { ...options, prompt }),
    accept: async (draft, options) => (draft == null ? false : step("accept", { ...options, draft: draft.id ?? draft })),
    sh: (command, options) => step("sh", { ...options, command }),
    ask: (question, options) => step("ask", { ...options, question }),
    parallel: async (thunks) =>
      Promise.all(list("parallel", thunks).map((one) => orNull(typeof one === "function" ? one : () => one))),
    pipeline: async (items, ...stages) =>
      Promise.all(
        list("pipeline", items).map((item, index) =>
          orNull(async () => {
            let value = item;
            for (const stage of stages) value = await stage(value, item, index);
            return value;
          }),
        ),
      ),
    phase: (title) => void send({ type: "phase", text: String(title) }),
    log,
    console: { log, info: log, warn: log, error: log },
    budget: { total, spent, remaining: () => (total === null ? Infinity : Math.max(0, total - spent())) },
  });

  const tooDeep = async () => {
    throw new Error("workflow() goes only one level deep.");
  };
  const workflow = async (which, args) => load(stringify(which ?? null))(fromJson(stringify(args)), tooDeep)();

  return {
    async start(script, args) {
      try {
        send({ type: "returned", value: await script(fromJson(args), workflow)() });
      } catch (error) {
        send({ type: "threw", ...described(error) });
      }
    },
    settle(json) {
      const { id, value, failure } = parse(json);
      const { resolve, reject, error } = waiting.get(id);
      waiting.delete(id);
      if (failure === undefined) resolve(value);
      else reject(Object.assign(error, { message: failure }));
    },
  };
}`;
