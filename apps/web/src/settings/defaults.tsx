import { ApprovalGroup, ReasoningEffort } from "@troupe/protocol";
import type { EditableSettings, ProjectView, SettingsView } from "@troupe/server";
import type { SubmitEvent } from "react";
import * as z from "zod";
import { GroupToggles, ModelInput } from "../compose/choices.tsx";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { ProjectProblem } from "../parts/project-problem.tsx";
import { useStored } from "../stored.ts";
import { Field, type Option, options } from "./field.tsx";

type Name = Exclude<keyof EditableSettings, "models">;

const EFFORTS = ReasoningEffort.options.map((effort): Option => [effort, effort]);

/** By setting, as typed. A list has an item a line. */
const Written = z.record(z.string(), z.string());

/** An empty field removes its setting. */
function settingOf(name: string, written: string): unknown {
  const lines = written.split("\n").filter((line) => line.trim());
  if (name === "allow") return lines;
  if (lines.length === 0) return null;
  if (name.endsWith("Commands")) return lines;
  return name.startsWith("max") ? Number(written) : written;
}

export function Defaults({ path, settings, overrides, onSaved }: SettingsView & { onSaved(): void }) {
  const { t, api, project, attempt } = useApp();
  // Only what was touched is sent, so that an edit of the file meanwhile is not undone.
  const [written, setWritten] = useStored("settings", Written);
  const textOf = (name: Name) => written?.[name] ?? [settings[name] ?? ""].flat().join("\n");
  const write = (name: Name, text: string) => setWritten({ ...written, [name]: text });
  const bound = (name: Name) => ({
    value: textOf(name),
    onChange: ({ target }: { target: { value: string } }) => write(name, target.value),
  });
  const choice = (name: Name, pairs: Option[] = []) => (
    <select {...bound(name)}>{options([["", t.settings.unset], ...pairs])}</select>
  );
  const overridden = (name: Name) => {
    const override = overrides[name];
    return override && t.settings.overridden[override.by](override.value || t.settings.unset);
  };

  async function save(event: SubmitEvent) {
    event.preventDefault();
    const changes = Object.entries(written ?? {}).map(([name, text]) => [name, settingOf(name, text)] as const);
    await attempt(async () => {
      const now = await api.send<SettingsView>("settings", Object.fromEntries(changes), "PATCH");
      setWritten(undefined);
      onSaved();
      const { problem, defaults } = await api.get<ProjectView>("project");
      if (problem && defaults.provider) throw new Error(t.settings.savedButUnusable);
      if (changes.some(([name]) => name in now.overrides)) throw new Error(t.settings.savedButOverridden);
    }, t.settings.saved);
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
        <Field name={t.provider} hint={t.settings.keysHint} warning={overridden("provider")}>
          {choice("provider", providers)}
        </Field>
        <Field name={t.model} warning={overridden("model")}>
          <ModelInput at={{ provider: textOf("provider") }} {...bound("model")} />
        </Field>
        <Field name={t.settings.baseUrl} warning={overridden("baseUrl")}>
          <input type="url" {...bound("baseUrl")} />
        </Field>
        <Field name={t.settings.effort} warning={overridden("reasoningEffort")}>
          {choice("reasoningEffort", EFFORTS)}
        </Field>
        <Field name={t.mode} warning={overridden("mode")}>
          {choice("mode", modes)}
        </Field>
        <div className="field">
          <span>
            {t.compose.allowHint}
            {overrides.allow && <small data-tone="person">{overridden("allow")}</small>}
          </span>
          <GroupToggles
            value={ApprovalGroup.options.filter((group) => textOf("allow").split("\n").includes(group))}
            onChange={(groups) => write("allow", groups.join("\n"))}
          />
        </div>
        <Field name={t.settings.allowCommands} hint={t.settings.prefixes}>
          <textarea {...bound("allowCommands")} />
        </Field>
        <Field name={t.settings.denyCommands} hint={t.settings.prefixes}>
          <textarea {...bound("denyCommands")} />
        </Field>
        <Field name={t.settings.maxCost} warning={overridden("maxCostUsd")}>
          <input type="number" min="0" step="any" {...bound("maxCostUsd")} />
        </Field>
        <Field name={t.settings.maxParallel} warning={overridden("maxParallel")}>
          <input type="number" min="1" {...bound("maxParallel")} />
        </Field>
        <Field name={t.settings.instructions}>
          <textarea {...bound("customInstructions")} />
        </Field>
      </div>
      <ProjectProblem />
      <Button type="submit" look="primary" disabled={!written}>
        {t.settings.save}
      </Button>
    </form>
  );
}
