import type { ApprovalGroup } from "@troupe/protocol";
import { type ComponentProps, useId, useState } from "react";
import { useApp } from "../context.ts";
import { useResource } from "../hooks.ts";

const GROUPS = ["edit", "command", "mcp", "web"] as const satisfies ApprovalGroup[];

export interface Groups {
  value: readonly ApprovalGroup[];
  onChange(groups: ApprovalGroup[]): void;
  /** They are those of a run under way, which cannot change. */
  locked?: boolean;
}

export function GroupToggles({ value, onChange, locked }: Groups) {
  const { t } = useApp();
  return (
    <fieldset
      className="toggles"
      disabled={locked}
      aria-label={t.compose.allowHint}
      title={locked ? t.compose.allowLocked : t.compose.allowHint}
    >
      {GROUPS.map((group) => (
        <button
          key={group}
          type="button"
          aria-pressed={value.includes(group)}
          onClick={() => onChange(GROUPS.filter((other) => value.includes(other) !== (other === group)))}
        >
          {t.compose.groups[group]}
        </button>
      ))}
    </fieldset>
  );
}

/** What a task may do without asking. */
export function Allow(groups: Groups) {
  const { t } = useApp();
  return (
    <span className="allow">
      {t.compose.allow}
      <GroupToggles {...groups} />
    </span>
  );
}

export interface ModelChosen {
  provider?: string;
  profile?: string;
  model?: string;
}

/** Takes any id, and suggests those that the server has. The server is asked only once someone turns to this field. */
export function ModelInput({ at, ...input }: { at: Omit<ModelChosen, "model"> } & ComponentProps<"input">) {
  const { api } = useApp();
  const [wanted, setWanted] = useState(false);
  const query = new URLSearchParams(Object.entries(at).filter(([, name]) => name));
  const { data: ids } = useResource<string[]>(api, wanted ? `models?${query}` : undefined);
  const listId = useId();
  return (
    <>
      <input {...input} spellCheck={false} list={listId} onFocus={() => setWanted(true)} />
      <datalist id={listId}>
        {ids?.map((id) => (
          <option key={id} value={id} />
        ))}
      </datalist>
    </>
  );
}

/** What is left empty is decided by the settings, or by the task that is being forked. */
export function ModelPicker(props: { value: ModelChosen; usual?: ModelChosen; onChange(chosen: ModelChosen): void }) {
  const { t, project } = useApp();
  const { value, usual, onChange } = props;
  const { providers = [], profiles = [] } = project ?? {};
  const defaultModel = (name?: string) => providers.find((provider) => provider.name === name)?.defaultModel;
  const usualModel = value.provider ? defaultModel(value.provider) : (usual?.model ?? defaultModel(usual?.provider));
  const choices: [string, ModelChosen][] = [
    [usual?.provider ?? t.compose.anyProvider, {}],
    ...profiles.map((profile): [string, ModelChosen] => [t.compose.profile(profile), { profile }]),
    ...providers
      .filter(({ name, usable }) => usable && name !== usual?.provider)
      .map(({ name }): [string, ModelChosen] => [name, { provider: name }]),
  ];
  const selected = choices.findIndex(([, one]) => one.provider === value.provider && one.profile === value.profile);
  return (
    <>
      <select
        aria-label={t.provider}
        value={selected}
        onChange={({ target }) => onChange(choices[target.selectedIndex]?.[1] ?? {})}
      >
        {choices.map(([name], index) => (
          <option key={name} value={index}>
            {name}
          </option>
        ))}
      </select>
      <ModelInput
        at={value.profile ? { profile: value.profile } : { provider: value.provider ?? usual?.provider }}
        className="model"
        aria-label={t.model}
        placeholder={(!value.profile && usualModel) || t.model}
        value={value.model ?? ""}
        onChange={({ target }) => onChange({ ...value, model: target.value.trim() || undefined })}
      />
    </>
  );
}
