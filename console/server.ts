import { once } from "node:events";
import type { Server } from "node:http";
import { isIPv6, type AddressInfo } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import type { TaskClient } from "../client/task-client.js";
import { hasCode, messageOf, UsageError } from "../src/base/errors.js";
import { ownService } from "../src/browser/gate/off-limits.js";
import { hostAndPortOf } from "../src/loop/policy/domains.js";
import { createApp } from "./app.js";
import { Authenticator } from "./authenticator.js";

const EVERYWHERE = ["0.0.0.0", "::"];

interface ConsoleOptions {
  host: string;
  /** 0 takes any free port. */
  port: number;
  agents: string[];
  /** An admin's token, besides the store's named ones. */
  token?: string;
  /** The folder in which requests may name files for a worker to read. */
  folder?: string;
}

interface RunningConsole {
  /** Where people reach the console. */
  url: string;
  stop(): Promise<void>;
}

export async function startConsole(
  client: TaskClient,
  { host, port, agents, token, folder }: ConsoleOptions,
): Promise<RunningConsole> {
  const { publicUrl, cipher, signOuts } = client.consoleHost;
  const closing = new AbortController();
  const authenticator = new Authenticator(client.tokens, cipher, signOuts, token);
  const app = createApp({ client, agents, folder, authenticator, closing: closing.signal }, { host, publicUrl });
  // A worker in this process uses the global Request and Response, and must go on having Node's own.
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false }) as Server;
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    const why = hasCode(error, "EADDRINUSE") ? "something else listens there. Give another --port" : messageOf(error);
    throw new UsageError(`The console cannot listen on ${host}:${port}: ${why}.`);
  });
  const { port: taken } = server.address() as AddressInfo;
  const outer = publicUrl ? [hostAndPortOf(new URL(publicUrl))] : [];
  // Other sites may share the address of the console's proxy, so the proxy is known by its name alone.
  const services = [
    await ownService(host, [taken]),
    ...outer.map((place) => ({ hosts: [place.host], ports: [place.port] })),
  ];
  const presence = await client.consoleHost.announce({ services });
  const name = EVERYWHERE.includes(host) ? "localhost" : isIPv6(host) ? `[${host}]` : host;
  return {
    url: publicUrl ?? `http://${name}:${taken}`,
    async stop() {
      closing.abort();
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await Promise.all([closed, presence.stop()]);
    },
  };
}
