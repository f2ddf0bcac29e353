import { LANGUAGES, languageOf } from "@troupe/i18n";
import { ReasoningEffort } from "@troupe/protocol";
import type { EditableSettings, SettingsView } from "@troupe/server";
import { type ReactNode, type SubmitEvent, useState } from "react";
import { GroupToggles, ModelInput } from "../compose/choices.tsx";
import { useApp } from "../context.ts";
import { useResource } from "../hooks.ts";
import { Button } from "../parts/button.tsx";
import { Loaded } from "../parts/states.tsx";
import { TopBar } from "../parts/top-bar.tsx";
import { THEMES } from "../preferences.ts";

type Option = [value: string, name: string];

const EFFORTS = ReasoningEffort.options.map((effort): Option => [effort, effort]);

const Field = ({ name, hint, children }: { name: string; hint?: string; children: ReactNode }) => (
  // biome-ignore lint/a11y/noLabelWithoutControl: the control is among the children
  <label className="field">
    <span>
      {name}
      {hint && <small>{hint}</small>}
    </span>
    {children}
  </label>
);

const options = (pairs: readonly Option[]) =>
  pairs.map(([value, name]) => (
    <option key={value} value={value}>
      {name}
    </option>
  ));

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

/** An empty field removes its setting. */
function settingOf(name: string, written: string): unknown {
  if (!written.trim()) return null;
  if (name.endsWith("Commands")) return written.split("\n").filter((line) => line.trim());
  return name.startsWith("max") ? Number(written) : written;
}

function Defaults({ path, settings, onSaved }: SettingsView & { onSaved(): void }) {
  const { t, api, project, attempt } = useApp();
  const [allow, setAllow] = useState(settings.allow);
  // Only what was touched is sent, so that an edit of the file meanwhile is not undone.
  const [changes, setChanges] = useState<Record<string, unknown>>({});
  const bound = (name: keyof EditableSettings) => ({
    defaultValue: [settings[name] ?? ""].flat().join("\n"),
    onChange: ({ target }: { target: { value: string } }) =>
      setChanges({ ...changes, [name]: settingOf(name, target.value) }),
  });
  const choice = (name: keyof EditableSettings, pairs: Option[] = []) => (
    <select {...bound(name)}>{options([["", t.settings.unset], ...pairs])}</select>
  );
  async function save(event: SubmitEvent) {
    event.preventDefault();
    if (!(await attempt(() => api.send("settings", changes, "PATCH"), t.settings.saved))) return;
    setChanges({});
    onSaved();
  }
  const modes = project?.modes.map(({ slug, name }): Option => [slug, name]);
  const providers = project?.providers.map(
    ({ name, usable, keyVariable }): Option => [name, usable ? name : t.settings.needsKey(name, keyVariable)],
  );
  return (
    <form onSubmit={save}>
      <h2>{t.settings.defaults}</h2>
      <p className="path">{path}</p>
      <div className="card">
        <Field name={t.provider} hint={t.settings.keysHint}>
          {choice("provider", providers)}
        </Field>
        <Field name={t.model}>
          <ModelInput at={{ provider: String({ ...settings, ...changes }.provider ?? "") }} {...bound("model")} />
        </Field>
        <Field name={t.settings.baseUrl}>
          <input type="url" {...bound("baseUrl")} />
        </Field>
        <Field name={t.settings.effort}>{choice("reasoningEffort", EFFORTS)}</Field>
        <Field name={t.mode}>{choice("mode", modes)}</Field>
        <div className="field">
          <span>{t.compose.allowHint}</span>
          <GroupToggles
            value={allow ?? []}
            onChange={(groups) => {
              setAllow(groups);
              setChanges({ ...changes, allow: groups });
            }}
          />
        </div>
        <Field name={t.settings.allowCommands} hint={t.settings.prefixes}>
          <textarea {...bound("allowCommands")} />
        </Field>
        <Field name={t.settings.denyCommands} hint={t.settings.prefixes}>
          <textarea {...bound("denyCommands")} />
        </Field>
        <Field name={t.settings.maxCost}>
          <input type="number" min="0" step="any" {...bound("maxCostUsd")} />
        </Field>
        <Field name={t.settings.maxParallel}>
          <input type="number" min="1" {...bound("maxParallel")} />
        </Field>
        <Field name={t.settings.instructions}>
          <textarea {...bound("customInstructions")} />
        </Field>
      </div>
      <Button type="submit" look="primary" disabled={Object.keys(changes).length === 0}>
        {t.settings.save}
      </Button>
    </form>
  );
}

export function Settings() {
  const { t, api, project, reloadProject } = useApp();
  const saved = useResource<SettingsView>(api, "settings");
  return (
    <>
      <TopBar section="settings" />
      <main className="page narrow-page">
        <h1>{t.nav.settings}</h1>
        <Appearance />
        <Loaded from={saved}>
          {(view) => <Defaults key={project?.workspace} {...view} onSaved={reloadProject} />}
        </Loaded>
      </main>
    </>
  );
}
