import { statSync } from "node:fs";
import { resolve } from "node:path";
import { startConsole } from "../../console/server.js";
import { UsageError } from "../../src/base/errors.js";
import { signInLink } from "../../src/store/tokens.js";
import { interruption } from "../interruption.js";
import { say } from "../output.js";
import { configured, serveUntil, startOwnWorker, type WorkerFlags } from "../own-worker.js";
import { withClient } from "../with-client.js";

const SHORTEST_SAFE_TOKEN = 16;

type Flags = WorkerFlags & { host: string; port: number; worker: boolean; files?: string };

export default async function serve({ host, port, worker: withWorker, files, ...flags }: Flags): Promise<number> {
  const folder = files === undefined ? undefined : resolve(files);
  if (folder !== undefined && !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`--files needs a folder, and ${files} is none.`);
  const config = await configured(flags);
  const agents = Object.keys(config.agents);
  const token = process.env.PERDURE_TOKEN?.trim() || undefined;
  const interrupted = interruption();
  return withClient(async (client) => {
    await client.consoleHost.connect();
    const made = token ? undefined : await client.tokens.owners();
    const running = await startConsole(client, { host, port, agents, token, folder });
    try {
      const worker = withWorker ? await startOwnWorker(client, config) : undefined;
      say(
        worker && agents.length > 0
          ? `Serving ${agents.join(", ")}.`
          : `This process runs no task itself${worker ? ", except for schedules" : ""}. Those of other workers are shown.`,
      );
      if (token && token.length < SHORTEST_SAFE_TOKEN) say("Warning: PERDURE_TOKEN is short enough to be guessed.");
      if (!/^(localhost|127\.[\d.]+|::1)$/.test(host) && !running.url.startsWith("https:"))
        say(
          "Warning: tokens and pages cross the network in the clear. Put an HTTPS proxy in front, and set PERDURE_CONSOLE_URL.",
        );
      say(`The console is at ${running.url}`);
      if (made) say(`Sign in as its admin: ${signInLink(running.url, made)}`);
      await serveUntil(worker, interrupted);
    } finally {
      await running.stop();
    }
  });
}
