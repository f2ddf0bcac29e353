import { type Mode, ToolGroup } from "@troupe/protocol";
import { useState } from "react";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { Editor, type Fields } from "./editor.tsx";
import { Field } from "./field.tsx";

const OPTIONAL = ["description", "whenToUse", "customInstructions"] as const;

const fieldsOf = ({ source, groups = ["read"], editOnly, toolRules, ...texts }: Partial<Mode>) => ({
  ...texts,
  groups: groups.join(" "),
  fileRegex: editOnly?.fileRegex,
});

function modeOf(fields: Fields, { editOnly }: Partial<Mode>) {
  const { slug, name, roleDefinition, groups = "", fileRegex } = fields;
  return {
    ...{ slug, name, roleDefinition },
    ...Object.fromEntries(OPTIONAL.map((key) => [key, fields[key] || undefined])),
    groups: groups.split(" ").filter(Boolean),
    // A description is of the pattern that it came with.
    editOnly: fileRegex === editOnly?.fileRegex ? editOnly : fileRegex ? { fileRegex } : undefined,
  };
}

function Tools({ value, onChange }: { value: string; onChange(event: { target: { value: string } }): void }) {
  const { t } = useApp();
  const has = (group: string) => value.split(" ").includes(group);
  const toggled = (group: string) => ToolGroup.options.filter((other) => has(other) !== (other === group)).join(" ");
  return (
    <div className="field">
      <span>{t.modes.tools}</span>
      <fieldset className="toggles" aria-label={t.modes.tools}>
        {ToolGroup.options.map((group) => (
          <button
            key={group}
            type="button"
            aria-pressed={has(group)}
            onClick={() => onChange({ target: { value: toggled(group) } })}
          >
            {group === "read" ? t.modes.read : t.compose.groups[group]}
          </button>
        ))}
      </fieldset>
    </div>
  );
}

function ModeEditor({ mode, onClose }: { mode: Partial<Mode>; onClose(): void }) {
  const { t, api, project, reloadProject } = useApp();
  const { slug } = mode;
  async function save(fields: Fields) {
    const isTaken = slug === undefined && project?.modes.some((other) => other.slug === fields.slug);
    if (isTaken) throw new Error(t.modes.taken);
    await api.send("modes", modeOf(fields, mode), "PUT");
    reloadProject();
  }
  const remove = () => api.send(path`modes/${slug ?? ""}`, {}, "DELETE").then(reloadProject);
  return (
    <Editor
      id={`mode ${slug ?? ""}`}
      title={mode.name ?? t.modes.add}
      initial={fieldsOf(mode)}
      onSave={save}
      onRemove={mode.source === "global" ? remove : undefined}
      onClose={onClose}
    >
      {(bound) => (
        <>
          {slug === undefined && (
            <Field name={t.modes.slug} hint={t.modes.slugHint}>
              <input required pattern="[A-Za-z0-9\-]+" {...bound("slug")} />
            </Field>
          )}
          <Field name={t.modes.name}>
            <input required {...bound("name")} />
          </Field>
          <Field name={t.modes.roleDefinition}>
            <textarea required {...bound("roleDefinition")} />
          </Field>
          {OPTIONAL.map((key) => (
            <Field key={key} name={t.modes[key]}>
              <textarea {...bound(key)} />
            </Field>
          ))}
          <Tools {...bound("groups")} />
          {bound("groups").value.includes("edit") && (
            <Field name={t.modes.fileRegex} hint={t.modes.fileRegexHint}>
              <input spellCheck={false} {...bound("fileRegex")} />
            </Field>
          )}
        </>
      )}
    </Editor>
  );
}

/** Edits go to the user's own file. A change to a built-in mode is a mode there that takes its place. */
export function Modes() {
  const { t, project } = useApp();
  const [editing, setEditing] = useState<Partial<Mode>>();
  if (!project) return null;
  return (
    <section>
      <div className="section-head">
        <h2>{t.modes.title}</h2>
        <Button icon="plus" onClick={() => setEditing({})}>
          {t.modes.add}
        </Button>
      </div>
      <div className="card">
        {project.modes.map((mode) => {
          const isEditable = project.editableModes.includes(mode.slug);
          return (
            <button
              key={mode.slug}
              type="button"
              className="list-row"
              disabled={!isEditable}
              onClick={() => setEditing(mode)}
            >
              <span className="what">
                <strong>{mode.name}</strong>
                <small>{mode.description}</small>
              </span>
              <small>
                {!isEditable ? t.modes.elsewhere : mode.source === "global" ? t.modes.yours : t.modes.builtIn}
              </small>
            </button>
          );
        })}
      </div>
      {editing && <ModeEditor mode={editing} onClose={() => setEditing(undefined)} />}
    </section>
  );
}
