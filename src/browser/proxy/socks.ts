import type { Socket } from "node:net";
import type { HostAndPort } from "../../loop/policy/domains.js";

const VERSION = 5;
const CONNECT = 1;
const BY_NAME = 3;

/** Reads the opening of a SOCKS5 exchange, as far as Chromium uses it: no login, and a host given by name. */
export async function readDestination(client: Socket): Promise<HostAndPort> {
  const [version, methods = 0] = await read(client, 2);
  if (version !== VERSION) throw new Error("not SOCKS5");
  await read(client, methods);
  client.write(Buffer.of(VERSION, 0));
  const [, command, , addressType, length = 0] = await read(client, 5);
  if (command !== CONNECT || addressType !== BY_NAME) throw new Error("not a connection to a named host");
  const address = await read(client, length + 2);
  return { host: address.toString("latin1", 0, length), port: address.readUInt16BE(length) };
}

export function socksReply(connected: boolean): Buffer {
  return Buffer.of(VERSION, connected ? 0 : 5, 0, 1, 0, 0, 0, 0, 0, 0);
}

function read(socket: Socket, size: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const closed = () => reject(new Error("the browser hung up"));
    const attempt = () => {
      const bytes = socket.read(size) as Buffer | null;
      if (!bytes) return;
      socket.off("readable", attempt).off("close", closed);
      if (bytes.length === size) resolve(bytes);
      else closed();
    };
    socket.on("readable", attempt).once("close", closed);
    attempt();
  });
}
