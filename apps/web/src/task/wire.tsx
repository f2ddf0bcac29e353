import type { WireRequest } from "@troupe/protocol";
import { useMemo } from "react";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { useResource } from "../hooks.ts";
import { Button } from "../parts/button.tsx";
import { Fold } from "../parts/fold.tsx";
import { Pre } from "../parts/scrolling.tsx";
import { Loaded } from "../parts/states.tsx";

/** An image's data is of no use to a reader, and would be most of the text. */
const readable = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(/([\w+/]{80})[\w+/]{400,}=*/g, "$1…");

/** Each field of the body, and each item of its long lists, opens by itself. */
function Body({ body }: { body: string }) {
  const fields = useMemo(() => Object.entries<unknown>(JSON.parse(body)), [body]);
  const isLong = ([, value]: [string, unknown]) => JSON.stringify(value).length > 200;
  const parts = fields.filter(isLong).flatMap(([name, value]): [string, unknown][] => {
    const isHistory = Array.isArray(value) && name !== "tools" && name !== "system";
    return isHistory ? value.map((item, index) => [`${name}[${index}]`, item]) : [[name, value]];
  });
  return (
    <>
      <Pre>{readable(Object.fromEntries(fields.filter((field) => !isLong(field))))}</Pre>
      {parts.map(([name, value], index) => (
        <Fold
          key={name}
          className="call"
          name={name}
          subject={JSON.stringify(value).slice(0, 100)}
          open={index === parts.length - 1}
        >
          <Pre>{readable(value)}</Pre>
        </Fold>
      ))}
    </>
  );
}

/** A request as HTTP carried it. The server makes it only when it is asked for. */
export function Wire({ taskId, seq }: { taskId: string; seq: number }) {
  const { t, api, attempt } = useApp();
  const wire = useResource<WireRequest>(api, path`tasks/${taskId}/requests/${seq}`);
  return (
    <Loaded from={wire}>
      {({ method, url, headers, body }) => (
        <>
          <code className="verbatim">
            <b>{method}</b> {url}
          </code>
          <Fold className="call" name={t.request.headers} subject={Object.keys(headers).join(", ")}>
            <Pre>{Object.entries(headers).map(([name, value]) => `${name}: ${value}\n`)}</Pre>
          </Fold>
          <Body body={body} />
          <p className="note">{t.request.rebuilt}</p>
          <Button onClick={() => attempt(() => navigator.clipboard.writeText(body), t.request.copied)}>
            {t.request.copyBody}
          </Button>
        </>
      )}
    </Loaded>
  );
}
