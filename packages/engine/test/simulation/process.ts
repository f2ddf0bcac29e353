/** One life of Troupe on simulated time. Once it is killed its timers never fire, and nothing that it does counts. */
export class SimulatedProcess {
  alive = true;
  #now;
  #timers = new Set();

  constructor(now) {
    this.#now = now;
  }

  clock = {
    now: () => this.#now,
    setTimeout: (callback, ms) => {
      const timer = { at: this.#now + ms, callback };
      this.#timers.add(timer);
      return timer;
    },
    clearTimeout: (timer) => this.#timers.delete(timer),
  };

  /** Does something in the world after a while, unless the process has died by then. */
  after = (ms, effect = () => {}) => new Promise((resolve) => this.clock.setTimeout(resolve, ms)).then(effect);

  /** Fires the next timer. False if there is none. */
  step() {
    let next = null;
    for (const timer of this.#timers) if (!next || timer.at < next.at) next = timer;
    if (!next) return false;
    this.#timers.delete(next);
    this.#now = next.at;
    next.callback();
    return true;
  }
}
