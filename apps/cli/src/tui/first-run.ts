import { type Env, loadEnv } from "@troupe/project";
import { changeUserSettings, readUserSettings, saveKey } from "@troupe/project/user-settings";
import { UsageError } from "@troupe/protocol";
import { createProviders, type Listing, listProviders, type ProviderStatus } from "@troupe/providers";
import { oneLine } from "../view/text.ts";
import type { Controller } from "./controller.ts";
import { type Choose, Chooser } from "./input/chooser.ts";
import { FIXED_ROWS } from "./screen/frame.ts";
import { note, spaced, type Theme } from "./screen/look.ts";
import type { Terminal } from "./screen/terminal.ts";

/** These sign in through a cloud's own tools, which one key cannot stand in for. */
const CLOUDS = ["bedrock", "vertex"];
const KEY = /^[\w.~+/=:@-]+$/;

type Says = Theme["says"];

interface Answers {
  provider: ProviderStatus;
  key: string | undefined;
  settings?: Record<string, string>;
}

const offered = (env: Env) => listProviders(env).filter(({ name }) => !CLOUDS.includes(name));

const choosingOn =
  (terminal: Terminal): Choose =>
  (choice) =>
    new Promise((resolve) => {
      const chooser = new Chooser(choice, resolve);
      terminal.show({
        press: (key) => chooser.press(key, terminal.look),
        scene: (look, height) => ({
          activity: [""],
          panel: chooser.panel(look, height - FIXED_ROWS),
          status: ["", ""],
        }),
      });
    });

const variableOf = ({ keyVariable }: ProviderStatus): string => keyVariable.replace(/ or .*/, "");

/** Whether all that is missing is what the first run asks for: any provider, or the key of the one that is named. */
export function needsSetUp(env: Env, named: { provider?: string; apiKeyEnv?: string }): boolean {
  const providers = offered(env);
  if (named.apiKeyEnv) return false;
  if (named.provider) return providers.some((one) => one.name === named.provider && one.keyRequired && !one.keySet);
  return !providers.some(({ keySet, defaultModel }) => keySet && defaultModel);
}

function askForKey(provider: ProviderStatus, choose: Choose, { setup }: Says): Promise<string | undefined> {
  const { keyRequired } = provider;
  return choose({
    title: (keyRequired ? setup.key : setup.optionalKey)(variableOf(provider)),
    check: (text) => (KEY.test(text) || (!text && !keyRequired) ? undefined : setup.badKey),
    typed: String,
    secret: true,
  });
}

function askForUrl({ baseUrl }: ProviderStatus, choose: Choose, { setup }: Says) {
  const check = (text: string) => (/^https?:\/\//.test(text) && URL.canParse(text) ? undefined : setup.badUrl);
  return choose({ title: setup.url, check, typed: String, initial: baseUrl });
}

function askForModel({ defaultModel }: ProviderStatus, listing: Listing | undefined, choose: Choose, says: Says) {
  const items = listing?.models.map(({ id }) => ({ label: oneLine(id), value: id })) ?? [];
  if (items.length > 0) return choose({ title: says.pick.model, items: () => items, typed: String });
  const check = (text: string) => (text ? undefined : says.setup.badModel);
  return choose({ title: says.setup.model, check, typed: String, initial: defaultModel });
}

/** Esc at a later step leads back to the list of providers. */
async function askForAll(env: Env, choose: Choose, says: Says): Promise<Answers | undefined> {
  const { setup } = says;
  const items = offered(env).map((value) => {
    return { label: value.name, detail: value.keyRequired ? variableOf(value) : setup.noKeyNeeded, value };
  });
  const provider = await choose({ title: setup.provider, items: () => items });
  if (!provider) return undefined;
  const isHosted = provider.baseUrl && provider.keyRequired;
  const baseUrl = isHosted ? provider.baseUrl : await askForUrl(provider, choose, says);
  const key = baseUrl && (await askForKey(provider, choose, says));
  if (key === undefined) return askForAll(env, choose, says);
  const providers = createProviders({ env: { ...env, [variableOf(provider)]: key } });
  const server = { provider: provider.name, ...(!isHosted && { baseUrl }) };
  const listing = provider.defaultModel ? undefined : await providers.listModels(server);
  const model = await askForModel(provider, listing, choose, says);
  if (model === undefined) return askForAll(env, choose, says);
  const settings = { ...server, model };
  // What could not be used is not saved.
  providers.choose(settings);
  return { provider, key, settings };
}

/** `present` is the provider in use, whose URL must not get another's key. */
async function save({ provider, key, settings }: Answers, terminal: Terminal, env: Env, present = provider.name) {
  const { setup } = terminal.theme.says;
  if (key) terminal.print(note("✓", setup.savedKey(await saveKey(env, variableOf(provider), key)), "green"));
  if (!settings) return;
  const { path, settings: before } = await readUserSettings(env);
  const isAnother = (before.provider ?? present) !== provider.name;
  await changeUserSettings(env, { ...(isAnother && { baseUrl: null }), ...settings });
  terminal.print(note("✓", setup.savedSettings(path), "green"));
}

/** Asks for the key of the provider that is `named`, or for all there is to choose. False if the person backs out. */
export async function setUp(terminal: Terminal, env: Env, named: string | undefined): Promise<boolean> {
  const { says } = terminal.theme;
  const choose = choosingOn(terminal);
  terminal.print(spaced(note("◆", says.setup.intro, "bold")));
  const known = offered(env).find(({ name }) => name === named);
  const answers: Answers | undefined = known
    ? { provider: known, key: await askForKey(known, choose, says) }
    : await askForAll(env, choose, says);
  terminal.show(undefined);
  if (answers?.key === undefined) return false;
  await save(answers, terminal, env);
  return true;
}

/** The first run's questions again, for another provider or a key that was refused. The task stays open. */
export async function setUpAgain(ui: Controller): Promise<void> {
  ui.refuseWhileBusy();
  const { terminal, says, session, model: present } = ui;
  if (present.apiKeyEnv) throw new UsageError(says.setup.byHand(present.apiKeyEnv));
  const env = await loadEnv(ui.shellEnv);
  const answers = await askForAll(env, ui.choose, says);
  if (!answers) return;
  const variable = variableOf(answers.provider);
  if (answers.key && ui.shellEnv[variable] !== undefined) ui.warn(says.setup.shadowed(variable));
  terminal.print(() => [""]);
  await save(answers, terminal, env, present.provider);
  await ui.reload();
  session.next.model = answers.settings;
}
