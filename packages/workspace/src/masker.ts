/** A value that nobody should be shown, and the name of the variable that holds it. */
export interface Secret {
  name: string;
  value: string;
}

export interface MaskedStream {
  write(bytes: Buffer): void;
  /** Passes on what was held back because it might have been the start of a secret. */
  flush(): void;
}

const asBytes = (text: string): string => Buffer.from(text).toString("latin1");

/** What stands where a long line or result was cut short, which may have been in the middle of a secret. */
const CUT = /(…|\n\n?\[)/;
/** A shorter part may be what all keys of a kind begin with. */
const SHORTEST_PART = 16;

/** Replaces each secret with a mask, which is its variable's name in brackets. */
export class Masker {
  /** The longest first, as one secret may contain another. */
  #secrets: readonly Secret[] = [];
  readonly #used = new Set<string>();

  constructor(secrets: readonly Secret[]) {
    this.add(secrets);
  }

  /** For secrets that become known later. A stream that is open already does not mask them. */
  add(secrets: readonly Secret[]): void {
    const fresh = secrets.filter(({ value }) => !this.#secrets.some((known) => known.value === value));
    this.#secrets = [...this.#secrets, ...fresh].sort((a, b) => b.value.length - a.value.length);
  }

  /** Plain data with every string masked. Only the parts that hold a secret are copied. */
  readonly redact = <Value>(value: Value): Value =>
    this.#secrets.length === 0 ? value : (this.#redactAny(value) as Value);

  /** The masks in plain data that have stood for a secret. Other words in brackets are ordinary text. */
  masksIn(value: unknown): string[] {
    if (this.#used.size === 0) return [];
    const text = JSON.stringify(value ?? null);
    return [...this.#used].filter((mask) => text.includes(mask));
  }

  secretsIn(bytes: Buffer): Secret[] {
    return this.#secrets.filter(({ value }) => bytes.includes(value));
  }

  /** Takes note of masks that were applied elsewhere, such as on a worker. */
  learn(masks: Iterable<string>): void {
    for (const mask of masks) this.#used.add(mask);
  }

  /** Masks bytes wherever their chunks end. Latin-1 maps bytes to characters one to one, so all else passes unchanged. */
  stream(output: (bytes: Buffer) => void): MaskedStream {
    const secrets = this.#secrets.map(({ name, value }) => ({ name, value: asBytes(value) }));
    if (secrets.length === 0) return { write: output, flush() {} };
    let held = "";
    const pass = (text: string, end: number) => {
      held = text.slice(end);
      if (end > 0) output(Buffer.from(this.#replace(text.slice(0, end), secrets), "latin1"));
    };
    return {
      write(bytes) {
        const text = held + bytes.toString("latin1");
        pass(text, safeEnd(text, secrets));
      },
      flush: () => pass(held, held.length),
    };
  }

  #redactAny(value: unknown): unknown {
    if (typeof value === "string") return this.#replaceAtCuts(this.#replace(value, this.#secrets));
    if (typeof value !== "object" || value === null) return value;
    const given = Object.values(value);
    const safe = given.map((inner) => this.#redactAny(inner));
    if (safe.every((inner, index) => inner === given[index])) return value;
    return Array.isArray(value)
      ? safe
      : Object.fromEntries(Object.keys(value).map((name, index) => [name, safe[index]]));
  }

  #replaceAtCuts(text: string): string {
    if (!text.includes("…") && !text.includes("\n[")) return text;
    const pieces = text.split(CUT);
    return pieces
      .map((piece, index) => {
        const parts = this.#secrets.flatMap(({ name, value }) => {
          const start = index < pieces.length - 1 ? piece.lastIndexOf(value.slice(0, SHORTEST_PART)) : -1;
          const end = index > 0 ? piece.indexOf(value.slice(-SHORTEST_PART)) : -1;
          const found = [start < 0 ? "" : piece.slice(start), end < 0 ? "" : piece.slice(0, end + SHORTEST_PART)];
          return found.filter((part) => part && value.includes(part)).map((part) => ({ name, value: part }));
        });
        return this.#replace(piece, parts);
      })
      .join("");
  }

  #replace(text: string, secrets: readonly Secret[]): string {
    return secrets.reduce((rest, { name, value }) => {
      if (!rest.includes(value)) return rest;
      this.#used.add(`[${name}]`);
      return rest.replaceAll(value, () => `[${name}]`);
    }, text);
  }
}

/** The last place at which the text can be cut without splitting a secret, whatever follows it. */
function safeEnd(text: string, secrets: readonly Secret[], end = text.length): number {
  for (const { value } of secrets) {
    for (let start = Math.max(0, end - value.length + 1); start < end; start++) {
      if (value.startsWith(text.slice(start, start + value.length))) return safeEnd(text, secrets, start);
    }
  }
  return end;
}
