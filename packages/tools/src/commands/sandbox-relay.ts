import { resolve } from "node:path";

/** Passes each connection to a port on to a Unix socket. It says when it listens, and ends when its input does. */
const RELAY = `const net = require("net"), [port, path] = process.argv.slice(1);
net.createServer({ allowHalfOpen: true }, (client) => {
  require("stream").pipeline(client, net.connect({ path, allowHalfOpen: true }), client, () => {});
}).listen(Number(port), "127.0.0.1", () => console.log());
process.stdin.on("end", () => process.exit()).resume();`;

/** Each process of the command inherits descriptor 9, so the relay lasts as long as the last of them and no longer. */
const START = `command -p mkfifo /run/alive /run/ready || exit
(NODE_OPTIONS= ELECTRON_RUN_AS_NODE=1 "$1" -e "$2" "$3" /run/proxy </run/alive >/run/ready &)
exec 9>/run/alive; read -r _ </run/ready || exit; shift 3; exec "$@"`;

/** The sandbox has a /tmp of its own, which would hide a Node that is installed there, and the libraries beside it. */
const NODE_FILES = [process.execPath, resolve(process.execPath, "../../lib")].filter((path) =>
  /^\/(tmp|run)\//.test(path),
);

/** Bubblewrap gives a command a network of its own, which only a Unix socket crosses, and programs want a port. */
export const relayTo = (socket: string, port: number) => ({
  mounts: ["--ro-bind", socket, "/run/proxy", ...NODE_FILES.flatMap((path) => ["--ro-bind-try", path, path])],
  launcher: ["/bin/sh", "-c", START, "troupe", process.execPath, RELAY, String(port)],
});
