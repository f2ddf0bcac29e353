import { spawn } from "node:child_process";
import { once } from "node:events";
import { fstatSync } from "node:fs";

/** The ioctl that counts the bytes which wait in a pipe, a socket or a file. */
const FIONREAD = process.platform === "linux" ? "0x541b" : "0x4004667f";
const COUNT_BYTES = `my $n = pack "i", 0; ioctl STDIN, ${FIONREAD}, $n or exit 2; exit !unpack "i", $n`;

/** `undefined` if the program is missing or cannot tell. */
async function ask(program: string, args: string[], { PATH }: NodeJS.ProcessEnv): Promise<boolean | undefined> {
  const child = spawn(program, args, { env: { PATH }, stdio: ["inherit", "ignore", "ignore"] });
  const [code] = await once(child, "exit").catch(() => []);
  return code === 0 || code === 1 ? code === 0 : undefined;
}

/**
 * Whether data waits on stdin. It consumes none, since the data may be meant for the loop that started Troupe.
 * Node cannot look without reading, so another program does. Bash is the second choice, because it gives the same
 * answer for a pipe that is closed and empty.
 */
export async function hasUnreadInput(env: NodeJS.ProcessEnv): Promise<boolean> {
  const stats = fstatSync(0);
  if (!(stats.isFIFO() || stats.isSocket() || (stats.isFile() && stats.size > 0))) return false;
  return (
    (await ask("perl", ["-e", COUNT_BYTES], env)) ?? (await ask("bash", ["--norc", "-c", "read -t 0"], env)) ?? false
  );
}
