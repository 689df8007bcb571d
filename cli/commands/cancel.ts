import { EXIT } from "../exit.js";
import { printJson, say, type JsonFlag } from "../output.js";
import { needsWorker } from "../serving.js";
import { withClient } from "../with-client.js";

export default function cancel(id: string, { json }: JsonFlag): Promise<number> {
  return withClient(async (client) => {
    await client.cancel(id);
    // Only a worker can carry a cancellation out. If there is none, this process is one for a moment.
    const orphaned = await needsWorker(client, id);
    const { startSteward } = orphaned ? await import("../../worker/start-worker.js") : {};
    const steward = await startSteward?.(client.services, (await client.claimOf(id)).agent);
    try {
      const result = await client.result(id);
      const sent = result.writes.filter(({ outcome }) => outcome !== "blocked");
      say(
        result.reason === "cancelled"
          ? `The task ${id} is cancelled.`
          : `The task ${id} had already ended: ${result.status}.`,
      );
      for (const { method, url, outcome } of sent) say(`  It had sent ${method} ${url} (${outcome.replace("_", " ")})`);
      if (json) printJson(result);
      return EXIT.success;
    } finally {
      await steward?.stop();
    }
  });
}
