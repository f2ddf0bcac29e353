import { hashOf } from "@troupe/workspace";

const MAX_LENGTH = 64;
const HASH_LENGTH = 8;

export interface ToolAddress {
  server: string;
  tool: string;
}

/** As Roo Code spells it, so that rules which name a tool keep working. */
function legalPart(name: string): string {
  const legal = name
    .replace(/\s+/g, "_")
    .replace(/[^\w-]/g, "")
    .replace(/-+/g, "-");
  return /^[A-Za-z_]/.test(legal) ? legal : `_${legal}`;
}

export const plainName = ({ server, tool }: ToolAddress): string => `mcp--${legalPart(server)}--${legalPart(tool)}`;

/** Models turn hyphens into underscores. */
const slips = (name: string): string[] => [name.replaceAll("--", "__"), name.replaceAll("-", "_")];

/**
 * Gives names that every provider accepts. One that is too long, or that could be taken for another among `all`,
 * ends in a hash.
 */
export function namerAmong(all: readonly ToolAddress[]): (address: ToolAddress) => { name: string; aliases: string[] } {
  const keyOf = (address: ToolAddress) => plainName(address).replaceAll("-", "_");
  const counts = new Map<string, number>();
  for (const key of all.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return (address) => {
    const plain = plainName(address);
    const name = plain.length <= MAX_LENGTH && counts.get(keyOf(address)) === 1 ? plain : hashedName(address);
    return { name, aliases: slips(name) };
  };
}

/** The server's name is cut first, since the tool's own tells a model more. */
function hashedName({ server, tool }: ToolAddress): string {
  const start = plainName({ server: server.slice(0, 16), tool }).slice(0, MAX_LENGTH - HASH_LENGTH - 1);
  return `${start}_${hashOf(JSON.stringify([server, tool])).slice(0, HASH_LENGTH)}`;
}
