const indentOf = (line: string): string => /^\s*/.exec(line)?.[0] ?? "";

/**
 * Learns from lines as the model wrote them and as the file has them how to indent new lines for that file.
 * The result is `undefined` for a line whose indentation stood for several in the file.
 */
export function reindenter(written: readonly string[], real: readonly string[]): (line: string) => string | undefined {
  const known = new Map<string, string | undefined>();
  for (const [index, line] of written.entries()) {
    if (line.trim() === "") continue;
    const [from, to] = [indentOf(line), indentOf(real[index] ?? "")];
    known.set(from, known.has(from) && known.get(from) !== to ? undefined : to);
  }
  if ([...known].every(([from, to]) => from === to)) return (line) => line;

  const levels = [...known].flatMap(([from, to]) => (to === undefined ? [] : [{ from, to }]));
  levels.sort((a, b) => a.from.length - b.from.length);
  // A new line that has tabs all the same is already as the file wants it.
  const wroteSpacesForTabs = levels.some(({ to }) => to.includes("\t")) && !written.some((line) => /^ *\t/.test(line));
  return (line) => {
    if (line.trim() === "") return line;
    const indent = indentOf(line);
    if (indent.includes("\t") && wroteSpacesForTabs) return line;
    return (known.has(indent) ? known.get(indent) : extrapolate(indent, levels))?.concat(line.slice(indent.length));
  };
}

interface Level {
  from: string;
  to: string;
}

/** Goes in or out from the nearest known level. */
function extrapolate(indent: string, levels: readonly Level[]): string | undefined {
  const base = levels.findLast(({ from }) => from.length <= indent.length) ?? levels[0];
  if (!base) return undefined;
  const unit = levels.findLast(({ to }) => to !== "")?.to.at(-1) ?? indent.at(-1) ?? " ";
  const steps = Math.round((indent.length - base.from.length) * scaleOf(levels, indent.at(-1) ?? unit, unit));
  return steps >= 0 ? base.to + unit.repeat(steps) : base.to.slice(0, steps);
}

/** How many of the file's characters of indentation one of the model's stands for. */
function scaleOf(levels: readonly Level[], written: string, real: string): number {
  const [inner, outer] = [levels.at(-1), levels.at(-2)];
  if (inner && outer && inner.from.length > outer.from.length && inner.to.length > outer.to.length) {
    return (inner.to.length - outer.to.length) / (inner.from.length - outer.from.length);
  }
  if (written === real) return 1;
  if (inner?.from && inner.to) return inner.to.length / inner.from.length;
  return real === "\t" ? 1 / 4 : 4;
}
