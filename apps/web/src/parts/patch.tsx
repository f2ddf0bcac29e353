import type { PatchView } from "@troupe/server";
import { type FileDiff, linesOfFile, parsePatch } from "@troupe/view";
import { useMemo } from "react";
import { useApp } from "../context.ts";
import { useResource } from "../hooks.ts";
import { type Annotate, DiffLines, DiffSize } from "./diff.tsx";
import { Fold } from "./fold.tsx";
import { Banner, Empty, Loaded } from "./states.tsx";

const OPEN_FILES = 12;
const FILE_LINES = 500;

function FileView({ file, open, annotate }: { file: FileDiff; open: boolean; annotate?: Annotate }) {
  const { t } = useApp();
  const lines = linesOfFile(file);
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  const isBinary = file.remarks.includes("binary");
  const modeChanges = file.remarks.some((remark) => remark.startsWith("old mode"));
  const marks = [isBinary && t.changes.binary, modeChanges && t.changes.mode].filter(Boolean).join(" · ");
  const summary = (
    <>
      {file.action !== "change" && <b>{t.fileActions[file.action]}</b>}
      <span className="subject code">{file.path}</span>
      <span className="remark">
        {marks}{" "}
        {file.hunks.length > 0 ? <DiffSize added={count("+")} removed={count("-")} /> : !marks && t.changes.noLines}
      </span>
    </>
  );
  return (
    <Fold className="call" summary={summary} open={open && !isBinary}>
      {lines.length > 0 && <DiffLines lines={lines} most={FILE_LINES} annotate={annotate} />}
    </Fold>
  );
}

/** The git patch at a route, file by file. */
export function Patch({ route, annotate }: { route: string; annotate?(file: FileDiff): Annotate }) {
  const { t, api } = useApp();
  const resource = useResource<PatchView>(api, route);
  const files = useMemo(() => parsePatch(resource.data?.patch ?? ""), [resource.data]);
  return (
    <Loaded from={resource}>
      {({ cut }) => (
        <div className="patch">
          {files.length === 0 && <Empty title={t.changes.none} />}
          {files.map((file, index) => (
            <FileView
              key={`${file.action} ${file.path}`}
              file={file}
              open={index < OPEN_FILES}
              annotate={annotate?.(file)}
            />
          ))}
          {cut && <Banner>{t.changes.cut}</Banner>}
        </div>
      )}
    </Loaded>
  );
}
