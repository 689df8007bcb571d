import { UsageError } from "../../src/base/errors.js";
import { interruption } from "../interruption.js";
import { say } from "../output.js";
import { configured, serveUntil, startOwnWorker, type WorkerFlags } from "../own-worker.js";
import { scheduleAgentNames } from "../saved-agents.js";
import { withClient } from "../with-client.js";

export default async function worker(flags: WorkerFlags): Promise<number> {
  const config = await configured(flags);
  const names = Object.keys(config.agents);
  if (names.length === 0 && (await scheduleAgentNames()).length === 0) {
    throw new UsageError(
      "There is no agent to serve. Define some in perdure.config.ts, give --config FILE, set PERDURE_MODEL, or create a schedule.",
    );
  }
  const interrupted = interruption();
  interrupted.addEventListener("abort", () => say("Handing tasks over."));
  return withClient(async (client) => {
    const running = await startOwnWorker(client, config);
    say(`Serving ${names.join(", ") || "this home's schedules"}.`);
    await serveUntil(running, interrupted);
  });
}
