/** The server understood, and said no. */
export class Refusal extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

/** Joins a path whose values are ids, which may hold any character. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw(parts, ...values.map((value) => encodeURIComponent(value)));

export class Api {
  readonly #headers: Record<string, string>;

  constructor(token: string | null) {
    this.#headers = token ? { authorization: `Bearer ${token}` } : {};
  }

  async fetch(route: string, init: RequestInit = {}): Promise<Response> {
    const response = await fetch(`api/${route}`, { ...init, headers: this.#headers });
    if (response.ok) return response;
    const { error = response.statusText } = await response.json().catch(() => ({}));
    throw new Refusal(error, response.status);
  }

  async get<Result>(route: string, signal?: AbortSignal): Promise<Result> {
    return (await this.fetch(route, { signal })).json();
  }

  async send<Result>(route: string, body: object = {}, method = "POST"): Promise<Result> {
    return (await this.fetch(route, { method, body: JSON.stringify(body) })).json();
  }
}
