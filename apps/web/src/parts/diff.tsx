import { diffBody, spelledOut } from "@troupe/view";
import { Fragment, memo, type ReactNode, useState } from "react";
import { useApp } from "../context.ts";

const KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk", " ": "context" };

export function DiffSize({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="diff-size">
      <span data-tone="done">+{added}</span> <span data-tone="failed">−{removed}</span>
    </span>
  );
}

export function sizeOf(diff: string): { added: number; removed: number } {
  const lines = diffBody(diff);
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return { added: count("+"), removed: count("-") };
}

/** What goes before and below the line with this index. */
export type Annotate = (index: number) => { gutter?: ReactNode; below?: ReactNode };

/** A diff's lines, of which the first `most` show until a person asks for the rest. */
export function DiffLines({ lines, most, annotate }: { lines: string[]; most: number; annotate?: Annotate }) {
  const { t } = useApp();
  const [whole, setWhole] = useState(false);
  const shown = whole ? lines : lines.slice(0, most);
  return (
    <div className={annotate ? "diff numbered" : "diff"}>
      <div>
        {shown.map((line, index) => {
          const { gutter, below } = annotate?.(index) ?? {};
          return (
            <Fragment key={index}>
              <div className={KINDS[line.charAt(0)] ?? "notice-line"}>
                {gutter}
                {line}
              </div>
              {below}
            </Fragment>
          );
        })}
      </div>
      {shown.length < lines.length && (
        <button type="button" className="more" onClick={() => setWhole(true)}>
          {t.showMore(lines.length - shown.length)}
        </button>
      )}
    </div>
  );
}

export const Diff = memo(({ diff, most = 500 }: { diff: string; most?: number }) => (
  <DiffLines lines={diffBody(spelledOut(diff.replaceAll("\r\n", "\n")))} most={most} />
));
