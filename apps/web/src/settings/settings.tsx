import { LANGUAGES, languageOf } from "@troupe/i18n";
import type { SettingsView } from "@troupe/server";
import { useApp } from "../context.ts";
import { useResource } from "../hooks.ts";
import { Loaded } from "../parts/states.tsx";
import { TopBar } from "../parts/top-bar.tsx";
import { THEMES } from "../preferences.ts";
import { Defaults } from "./defaults.tsx";
import { Field, options } from "./field.tsx";
import { Modes } from "./modes.tsx";
import { Prices } from "./prices.tsx";

function Appearance() {
  const { t, preferences, prefer } = useApp();
  return (
    <section>
      <h2>{t.settings.appearance}</h2>
      <div className="card">
        <Field name={t.settings.theme}>
          <select value={preferences.theme} onChange={({ target }) => prefer({ theme: THEMES[target.selectedIndex] })}>
            {options(THEMES.map((theme) => [theme, t.settings.themes[theme]]))}
          </select>
        </Field>
        <Field name={t.settings.language}>
          <select
            value={preferences.language}
            onChange={({ target }) => prefer({ language: languageOf([target.value]) })}
          >
            {options(Object.entries(LANGUAGES))}
          </select>
        </Field>
      </div>
    </section>
  );
}

export function Settings() {
  const { t, api, reloadProject } = useApp();
  const saved = useResource<SettingsView>(api, "settings");
  function reload() {
    saved.reload();
    reloadProject();
  }
  return (
    <>
      <TopBar section="settings" />
      <main className="page narrow-page">
        <h1>{t.nav.settings}</h1>
        <Appearance />
        <Loaded from={saved}>
          {(view) => (
            <>
              <Defaults {...view} onSaved={reload} />
              <Prices onSaved={reload} models={view.settings.models} />
            </>
          )}
        </Loaded>
        <Modes />
      </main>
    </>
  );
}
