import type { Env } from "@troupe/project";
import { terminalNotice, wantsNotices } from "../notify.ts";

/** Someone who presses a key within this time is watching, and needs no bell. */
const GRACE_MS = 2000;

/** Calls a person who has looked away. */
export class Bell {
  readonly #isOn: boolean;
  #timer: NodeJS.Timeout | undefined;

  constructor(env: Env) {
    this.#isOn = wantsNotices(env);
  }

  ringSoon(text: string): void {
    this.silence();
    if (this.#isOn) this.#timer = setTimeout(() => process.stdout.write(terminalNotice(text)), GRACE_MS).unref();
  }

  silence(): void {
    clearTimeout(this.#timer);
  }
}
