import type { Status, Summary, Usage } from "@troupe/protocol";
import { cacheHitRate, compact, dollars, duration, sentTokens } from "@troupe/view";
import type { Paint, Style } from "../output.ts";
import { count } from "./text.ts";

export { dollars, duration };

export const STATUSES: Record<Status, [mark: string, style: Style]> = {
  completed: ["✓", "green"],
  failed: ["✗", "red"],
  blocked: ["?", "yellow"],
  over_budget: ["■", "yellow"],
  interrupted: ["■", "yellow"],
  cancelled: ["■", "dim"],
  running: ["●", "cyan"],
};

export function statusLabel(status: Status, paint: Paint): string {
  const [mark, style] = STATUSES[status];
  return paint(style, `${mark} ${status.replace("_", " ")}`);
}

export function age(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}

export const cost = ({ costUsd }: Usage): string => (costUsd === null ? "cost unknown" : dollars(costUsd));

export function tokens(usage: Usage): string {
  const cached = usage.cacheReadTokens > 0 ? ` (${cacheHitRate(usage)}% cached)` : "";
  return `${compact(sentTokens(usage))} tokens in${cached}, ${compact(usage.outputTokens)} out`;
}

export function closingLine({ status, usage }: Summary, elapsedMs: number, paint: Paint): string {
  const figures = [duration(elapsedMs), count(usage.requests, "request"), tokens(usage), cost(usage)];
  return `${statusLabel(status, paint)} ${paint("dim", `· ${figures.join(" · ")}`)}`;
}
