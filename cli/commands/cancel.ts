import { messageOf } from "../../src/loop/errors.js";
import { labelOf } from "../../src/loop/writes.js";
import { EXIT } from "../exit.js";
import { printJson, say, type JsonFlag } from "../output.js";
import { remoteBrowserOf } from "../saved-agents.js";
import { needsWorker } from "../serving.js";
import { withClient } from "../with-client.js";

function warn(error: unknown): undefined {
  say(`If the task has a remote browser, that cannot be released from here: ${messageOf(error)}`);
}

export default function cancel(id: string, { json, by }: JsonFlag & { by?: string }): Promise<number> {
  return withClient(async (client) => {
    await client.cancel(id, { by });
    // Only a worker can carry a cancellation out. If there is none, this process is one for a moment.
    const orphaned = await needsWorker(client, id);
    const { startSteward } = orphaned ? await import("../../worker/start-worker.js") : {};
    const { agent } = await client.claimOf(id);
    const browser = orphaned ? await remoteBrowserOf(agent).catch(warn) : undefined;
    const steward = await startSteward?.(client.services, agent, browser);
    try {
      const result = await client.result(id);
      const sent = result.writes.filter(({ outcome }) => outcome !== "blocked");
      say(
        result.reason === "cancelled"
          ? `The task ${id} is cancelled.`
          : `The task ${id} had already ended: ${result.status}.`,
      );
      for (const write of sent) say(`  It had sent ${labelOf(write)} (${write.outcome.replace("_", " ")})`);
      if (json) printJson(result);
      return EXIT.success;
    } finally {
      await steward?.stop();
    }
  });
}
