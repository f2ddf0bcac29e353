/** Troupe's statecharts in each language, which the build puts here. */
declare const CHARTS: Record<import("@troupe/i18n").Language, import("@troupe/machines/charts").Chart[]>;

declare module "*.css";
