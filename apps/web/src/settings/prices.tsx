import type { ModelInfo } from "@troupe/protocol";
import type { EditableSettings, SettingsView } from "@troupe/server";
import { useState } from "react";
import { ModelInput } from "../compose/choices.tsx";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { Editor, type Fields } from "./editor.tsx";
import { Field } from "./field.tsx";

const RATES = ["input", "output", "cacheRead", "cacheWrite"] as const;

/** The user's own prices, for models that the catalogue lacks or has wrong. */
export function Prices({ models = {}, onSaved }: Pick<EditableSettings, "models"> & { onSaved(): void }) {
  const { t, api, project } = useApp();
  const [editing, setEditing] = useState<{ id?: string; price?: ModelInfo["price"] }>();
  const priced = Object.entries(models).filter(([, { price }]) => price);

  /** Over the file as it is now. A model's other facts stay. */
  async function setPrice(id: string, price: object | undefined) {
    const { [id]: before, ...others } = (await api.get<SettingsView>("settings")).settings.models ?? {};
    const info = { ...before, price };
    const all = Object.values(info).some(Boolean) ? { ...others, [id]: info } : others;
    await api.send("settings", { models: Object.keys(all).length > 0 ? all : null }, "PATCH");
    onSaved();
  }
  const save = ({ id = "", ...rates }: Fields) =>
    setPrice(
      id.trim(),
      Object.fromEntries(RATES.filter((rate) => rates[rate]).map((rate) => [rate, Number(rates[rate])])),
    );
  const { id, price } = editing ?? {};
  return (
    <section>
      <div className="section-head">
        <h2>{t.prices.title}</h2>
        <Button icon="plus" onClick={() => setEditing({})}>
          {t.prices.add}
        </Button>
      </div>
      <p className="note">{t.prices.hint}</p>
      {priced.length > 0 && (
        <div className="card">
          {priced.map(([id, { price }]) => (
            <button key={id} type="button" className="list-row" onClick={() => setEditing({ id, price })}>
              <span className="what">
                <strong>{id}</strong>
                <small>
                  {RATES.filter((rate) => price?.[rate] !== undefined)
                    .map((rate) => `${t.prices.rates[rate]} $${price?.[rate]}`)
                    .join(" · ")}
                </small>
              </span>
            </button>
          ))}
        </div>
      )}
      {editing && (
        <Editor
          id={`price ${id ?? ""}`}
          title={id ?? t.prices.add}
          initial={{
            id: id ?? project?.defaults.model,
            ...Object.fromEntries(RATES.map((rate) => [rate, price?.[rate]?.toString()])),
          }}
          onSave={save}
          onRemove={id === undefined ? undefined : () => setPrice(id, undefined)}
          onClose={() => setEditing(undefined)}
        >
          {(bound) => (
            <>
              {id === undefined && (
                <Field name={t.model}>
                  <ModelInput at={{}} required pattern=".*\S.*" {...bound("id")} />
                </Field>
              )}
              {RATES.map((rate) => (
                <Field key={rate} name={t.prices.rates[rate]} hint={t.prices.unit}>
                  <input type="number" min="0" step="any" required={!rate.startsWith("cache")} {...bound(rate)} />
                </Field>
              ))}
            </>
          )}
        </Editor>
      )}
    </section>
  );
}
