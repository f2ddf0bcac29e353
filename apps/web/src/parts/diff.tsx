import { diffBody, spelledOut } from "@troupe/view";
import { memo, useState } from "react";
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

/** A diff's lines, of which the first `most` show until a person asks for the rest. */
export function DiffLines({ lines, most }: { lines: string[]; most: number }) {
  const { t } = useApp();
  const [whole, setWhole] = useState(false);
  const shown = whole ? lines : lines.slice(0, most);
  return (
    <div className="diff">
      <div>
        {shown.map((line, index) => (
          <div key={index} className={KINDS[line.charAt(0)] ?? "notice-line"}>
            {line}
          </div>
        ))}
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
