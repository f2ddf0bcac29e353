import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { Project } from "@troupe/project";
import { pathMatcher, pathWithin, resolveLinks } from "@troupe/workspace";

/** The file whose content the editor has put into this block, if it names one. */
function fileIn(block: ContentBlock): string | undefined {
  const uri = block.type === "resource" ? block.resource.uri : block.type === "image" ? block.uri : undefined;
  return uri?.startsWith("file:///") ? fileURLToPath(uri) : undefined;
}

/** The nearest folder's rules decide. */
function isIgnored({ root, ignore, above }: Project, path: string): boolean {
  for (const rules of [{ folder: root, ignore }, ...above]) {
    const relative = pathWithin(rules.folder, path);
    if (relative !== undefined) return pathMatcher(rules.ignore)(relative);
  }
  return false;
}

/** An editor embeds whatever is open or selected, so a note takes the place of what comes from an ignored file. */
export async function withoutIgnored(
  blocks: readonly ContentBlock[],
  presentProject: () => Promise<Project>,
  warn: (message: string) => void,
): Promise<readonly ContentBlock[]> {
  if (!blocks.some(fileIn)) return blocks;
  const project = await presentProject();
  const screened = blocks.map(async (block): Promise<ContentBlock> => {
    const path = fileIn(block);
    if (!path) return block;
    // A rule holds for a link's name as well as for its target.
    const named = join(await resolveLinks(dirname(path)), basename(path));
    if (![path, named, await resolveLinks(path)].some((one) => isIgnored(project, one))) return block;
    warn(`${path} was not sent, because the project's ignore rules cover it.`);
    return { type: "text", text: "(An attachment is left out here, because the project's ignore rules cover it.)" };
  });
  return Promise.all(screened);
}
