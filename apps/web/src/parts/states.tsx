import { messageOf } from "@troupe/protocol";
import { Component, type ReactNode, useEffect, useState } from "react";
import { Refusal } from "../api.ts";
import { useApp, type Words } from "../context.ts";
import { PATIENCE_MS, type Resource } from "../hooks.ts";
import { Button } from "./button.tsx";
import { Icon } from "./icon.tsx";

export function explain(error: unknown, t: Words): string {
  if (error instanceof Refusal && error.status === 401) return t.errors.token;
  // That is all that `fetch` says of a connection that failed.
  return error instanceof TypeError ? t.errors.unreachable : t.translate(messageOf(error));
}

export const Empty = ({ title, children }: { title: string; children?: ReactNode }) => (
  <div className="empty">
    <strong>{title}</strong>
    {children}
  </div>
);

export function Loading() {
  const { t } = useApp();
  const [late, setLate] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setLate(true), PATIENCE_MS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <div className="empty loading" role="status">
      <Icon name="running" />
      {t.loading}
      {late && <p>{t.errors.late}</p>}
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry(): void }) {
  const { t } = useApp();
  return (
    <div className="empty" role="alert">
      <strong>{t.errors.title}</strong>
      <p>{explain(error, t)}</p>
      <Button onClick={retry}>{t.errors.retry}</Button>
    </div>
  );
}

/** Shows what went wrong in place of a blank page. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};
  static getDerivedStateFromError = (error: unknown) => ({ error: messageOf(error) });

  override render() {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => this.setState({ error: undefined })} /> : this.props.children;
  }
}

/** What was loaded stays in view when loading it again fails. */
export function Loaded<Data>({ from, children }: { from: Resource<Data>; children(data: Data): ReactNode }) {
  const { t } = useApp();
  if (from.data === undefined) return from.error ? <Failure error={from.error} retry={from.reload} /> : <Loading />;
  return (
    <>
      {from.error !== undefined && <Banner>{explain(from.error, t)}</Banner>}
      {from.late && <Banner>{t.errors.late}</Banner>}
      {children(from.data)}
    </>
  );
}

export const Banner = ({ children, failed }: { children: ReactNode; failed?: boolean }) => (
  <div className="banner" data-tone={failed ? "failed" : "person"} role="status">
    {children}
  </div>
);

export interface Notice {
  text: string;
  failed: boolean;
}

const CONFIRMATION_MS = 4000;

export function NoticeBar({ notice, onClose }: { notice?: Notice; onClose(none: undefined): void }) {
  const { t } = useApp();
  useEffect(() => {
    if (!notice || notice.failed) return;
    const timer = setTimeout(() => onClose(undefined), CONFIRMATION_MS);
    return () => clearTimeout(timer);
  }, [notice, onClose]);
  if (!notice) return null;
  return (
    <div className="notice" role={notice.failed ? "alert" : "status"} data-tone={notice.failed ? "failed" : "done"}>
      <Icon name={notice.failed ? "failed" : "completed"} />
      <p>{notice.text}</p>
      <Button look="quiet" icon="close" label={t.close} onClick={() => onClose(undefined)} />
    </div>
  );
}
