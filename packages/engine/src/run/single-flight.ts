/** Callers that ask for the same thing while it is being done share the one result. Nothing is kept afterwards. */
export function createSingleFlight() {
  const underWay = new Map<string, Promise<unknown>>();
  return <Result>(key: readonly unknown[], work: () => Promise<Result>): Promise<Result> => {
    const name = JSON.stringify(key);
    const result = underWay.get(name) ?? work().finally(() => underWay.delete(name));
    underWay.set(name, result);
    return result as Promise<Result>;
  };
}

export type SingleFlight = ReturnType<typeof createSingleFlight>;
