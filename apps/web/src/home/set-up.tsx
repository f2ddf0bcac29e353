import type { ProjectView } from "@troupe/server";
import { type SubmitEvent, useState } from "react";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { Banner, explain } from "../parts/states.tsx";
import { Field, options } from "../settings/field.tsx";

/** Leads from no provider to a model on a server of one's own. Nothing is saved until that server has answered. */
export function SetUp({ providers }: Pick<ProjectView, "providers">) {
  const { t, api, attempt, reloadProject } = useApp();
  const local = providers.filter(({ keyRequired }) => !keyRequired);
  const serverAt = (index: number) => ({ provider: local[index]?.name ?? "", baseUrl: local[index]?.baseUrl ?? "" });
  const [server, setServer] = useState(serverAt(0));
  const [answer, setAnswer] = useState<{ server: object; models?: string[]; error?: unknown }>();
  const { models = [], error } = answer?.server === server ? answer : {};
  const ask = () =>
    api.send<string[]>("local-models", server).then(
      (models) => setAnswer({ server, models, error: models.length > 0 ? undefined : t.setUp.noModels }),
      (error) => setAnswer({ server, error }),
    );
  async function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const model = new FormData(event.currentTarget).get("model");
    if (!model) return ask();
    if (await attempt(() => api.send("settings", { ...server, model }, "PATCH"), t.setUp.done(`${model}`)))
      reloadProject();
  }
  return (
    <form onSubmit={submit}>
      <h2>{t.setUp.title}</h2>
      <p>{t.setUp.hint}</p>
      <div className="card">
        <Field name={t.setUp.server}>
          <select value={server.provider} onChange={({ target }) => setServer(serverAt(target.selectedIndex))}>
            {options(local.map(({ name }) => [name, name]))}
          </select>
        </Field>
        <Field name={t.settings.baseUrl}>
          <input
            type="url"
            required
            value={server.baseUrl}
            onChange={({ target }) => setServer({ ...server, baseUrl: target.value })}
          />
        </Field>
        {models.length > 0 && (
          <Field name={t.setUp.model}>
            <select name="model">{options(models.map((id) => [id, id]))}</select>
          </Field>
        )}
      </div>
      {error !== undefined && <Banner failed>{explain(error, t)}</Banner>}
      <Button type="submit" look="primary">
        {models.length > 0 ? t.setUp.use : t.setUp.find}
      </Button>
    </form>
  );
}
