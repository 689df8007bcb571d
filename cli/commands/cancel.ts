import type { TaskClient } from "../../client/task-client.js";
import { messageOf } from "../../src/base/errors.js";
import { agentsOf } from "../../src/batches/batch-setup.js";
import { labelOf } from "../../src/loop/journal/writes.js";
import { namesBatch, summaryOf } from "../batch-words.js";
import { batchNeedsWorker, stageNeedsWorker } from "../follow-batch.js";
import { printJson, say, type JsonFlag } from "../output.js";
import { remoteBrowserOf } from "../saved-agents.js";
import { needsWorker } from "../serving.js";
import { withClient } from "../with-client.js";

type Flags = JsonFlag & { by?: string };

function warn(error: unknown): undefined {
  say(`If the task has a remote browser, that cannot be released from here: ${messageOf(error)}`);
}

/** Only a worker can carry a cancellation out. If there is none, this process acts as a worker for a moment. */
async function closingWorkerFor(client: TaskClient, agent: string) {
  return client.workers.startClosing(agent, await remoteBrowserOf(agent).catch(warn));
}

async function cancelBatch(client: TaskClient, name: string, { json, by }: Flags): Promise<void> {
  await client.batches.stop(name, { by, cancel: true });
  const closing: Awaited<ReturnType<typeof closingWorkerFor>>[] = [];
  for (const [at, agent] of agentsOf(await client.batches.runOf(name)).entries())
    if (await (at === 0 ? batchNeedsWorker(client, name) : stageNeedsWorker(client, name, agent)))
      closing.push(await closingWorkerFor(client, agent));
  const status = await client.batches.result(name).finally(() => Promise.all(closing.map((worker) => worker.stop())));
  say(`${await summaryOf(client, status)} What its rows had sent is not undone.`);
  if (json) printJson(status);
}

export default function cancel(id: string, { json, by }: Flags): Promise<number> {
  return withClient(async (client) => {
    if (await namesBatch(client, id)) return cancelBatch(client, id, { json, by });
    await client.cancel(id, { by });
    const { agent } = await client.claimOf(id);
    const closingWorker = (await needsWorker(client, id)) ? await closingWorkerFor(client, agent) : undefined;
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
    } finally {
      await closingWorker?.stop();
    }
  });
}
