import { duration } from "@troupe/view";
import type { Controller } from "./controller.ts";
import { nameOf, outputBlock } from "./transcript/output.ts";

/** Lists what keeps running, shows the output of the one that is chosen, and offers to stop it. */
export async function servers(ui: Controller): Promise<void> {
  const { servers } = ui.session.runtime;
  const words = ui.says.servers;
  if (servers.list().length === 0) return ui.tell(words.none);
  const items = () =>
    servers.list().map((value) => ({
      label: nameOf(value),
      detail: duration(Date.now() - value.startedAt).replace(/\.\d/, ""),
      value,
    }));
  const server = await ui.choose({ title: words.title, items });
  if (!server) return;
  const output = outputBlock(server.output());
  ui.print((look) => [`${look.paint("cyan", "●")} ${look.paint("bold", nameOf(server))}`, ...output(look)]);
  const choices = [
    { label: words.keep, value: false },
    { label: words.stop, value: true },
  ];
  if (!(await ui.choose({ title: nameOf(server), items: () => choices }))) return;
  await servers.stop(server.id);
  ui.tell(words.stopped(nameOf(server)));
}
