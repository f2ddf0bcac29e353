import type { Language } from "@troupe/i18n";
import { inspector } from "@troupe/i18n/inspector";
import { tasks } from "@troupe/i18n/tasks";
import { web } from "@troupe/i18n/web";
import type { ProjectView } from "@troupe/server";
import { createContext, useContext } from "react";
import type { Api } from "./api.ts";
import type { Preferences } from "./preferences.ts";

export const wordsIn = (language: Language) => ({ ...tasks[language], ...web[language], ...inspector[language] });
export type Words = ReturnType<typeof wordsIn>;

export interface AppState {
  api: Api;
  t: Words;
  /** An exported page has no server, so nothing can be changed from it. */
  readOnly: boolean;
  project?: ProjectView;
  /** Why the project could not be read, the last time that it was asked for. */
  projectError?: unknown;
  reloadProject(): void;
  preferences: Preferences;
  prefer(changes: Partial<Preferences>): void;
  /** Does something that a person asked for, and tells them if it fails. Gives whether it worked. */
  attempt(work: () => Promise<unknown>, confirmation?: string): Promise<boolean>;
}

export const AppContext = createContext<AppState | undefined>(undefined);

export function useApp(): AppState {
  const state = useContext(AppContext);
  if (!state) throw new Error("A component is outside the app.");
  return state;
}
