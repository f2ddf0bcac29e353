import type { Usage } from "@troupe/protocol";
import { cacheHitRate, compact, dollars, sentTokens } from "@troupe/view";
import { useApp, type Words } from "../context.ts";
import { Icon, type IconName } from "./icon.tsx";

type AnyStatus = keyof Words["status"];

const LOOKS: Record<AnyStatus, [IconName, tone: string]> = {
  running: ["running", "model"],
  completed: ["completed", "done"],
  failed: ["failed", "failed"],
  blocked: ["blocked", "person"],
  over_budget: ["stopped", "person"],
  held: ["stopped", "person"],
  paused: ["stopped", "person"],
  interrupted: ["stopped", "queue"],
  cancelled: ["stopped", "queue"],
  pending: ["pending", "queue"],
};

export function Status({ status, label }: { status: AnyStatus; label?: string }) {
  const { t } = useApp();
  const [icon, tone] = LOOKS[status];
  return (
    <span className="status" data-tone={tone}>
      <Icon name={icon} />
      <span>{label ?? t.status[status]}</span>
    </span>
  );
}

export const NONE = "–";

export const tokensOf = (usage: Usage): string => compact(sentTokens(usage) + usage.outputTokens);
export const cachedOf = (usage: Usage): string => (sentTokens(usage) > 0 ? `${cacheHitRate(usage)}%` : NONE);
export const costOf = ({ costUsd }: Pick<Usage, "costUsd">): string => (costUsd === null ? NONE : dollars(costUsd));

export const Figure = ({ name, value }: { name: string; value: string | number }) => (
  <div className="figure">
    <dt>{name}</dt>
    <dd>{value}</dd>
  </div>
);

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
] as const;

export function Ago({ at }: { at: number }) {
  const { language } = useApp().preferences;
  const ms = Math.max(Date.now() - at, 0);
  const [unit, size] = UNITS.find(([, least]) => ms >= least) ?? UNITS[3];
  const text = new Intl.RelativeTimeFormat(language, { style: "narrow" }).format(-Math.floor(ms / size), unit);
  return <time title={new Date(at).toLocaleString(language)}>{text}</time>;
}
