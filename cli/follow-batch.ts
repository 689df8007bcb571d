import { setTimeout as sleep } from "node:timers/promises";
import type { BatchStatus } from "../client/batches/batch-status.js";
import { printable } from "../client/narration.js";
import type { TaskClient } from "../client/task-client.js";
import { messageOf, UsageError } from "../src/base/errors.js";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import { workflowIdOf } from "../src/batches/batch-records.js";
import { agentsOf } from "../src/batches/batch-setup.js";
import { replaceFile } from "../src/system/files.js";
import { BatchDisplay, holdUps } from "./batch-display.js";
import { progressOf, summaryOf } from "./batch-words.js";
import { EXIT } from "./exit.js";
import { checkOutFile } from "./out-file.js";
import { commandFor, printJson, say, type JsonFlag } from "./output.js";
import { localAgent } from "./saved-agents.js";
import { needsWorker, watchAndServe } from "./serving.js";

const REFRESH_MS = 1000;
/** A refresh reads every row, so it gets at most this share of the time. */
const REFRESH_SHARE = 1 / 30;

interface FollowFlags extends JsonFlag {
  out?: string;
  quiet?: boolean;
  config?: string;
  retryFailed?: boolean;
}

/** False while the store is down. Whoever follows the batch reports that outage. */
export async function batchNeedsWorker(client: TaskClient, name: string): Promise<boolean> {
  const needs = async () => {
    const batch = await client.batches.runOf(name);
    const isOpen = () => client.batches.isOpen(batch);
    return (await isOpen()) && !(await client.workers.isServed(batch.template.agent, workflowIdOf(batch))) && isOpen();
  };
  return (await ignoreErrors(needs())) ?? false;
}

/** Whether an agent of one of the batch's stages lacks a worker. */
export async function stageNeedsWorker(client: TaskClient, name: string, agent: string): Promise<boolean> {
  const needs = async () => {
    if (!(await client.batches.isOpen(await client.batches.runOf(name)))) return false;
    if (!(await client.workers.hasPollers(agent))) return true;
    for (const id of await client.batches.openTasks(name))
      if ((await client.claimOf(id)).agent === agent) return needsWorker(client, id);
    return false;
  };
  return (await ignoreErrors(needs())) ?? false;
}

export async function printBatchStatus(client: TaskClient, name: string, { json }: JsonFlag): Promise<void> {
  const status = await client.batches.status(name);
  const lines = [
    await summaryOf(client, status),
    status.msLeft && progressOf(status),
    status.problem,
    ...(status.notes ?? []),
  ].filter(Boolean);
  if (json) printJson(status);
  else console.log(printable([lines.join("\n"), ...(await holdUps(client, name))].join("\n\n")));
  if (!json && status.state !== "stopped" && (await batchNeedsWorker(client, name)))
    say(`No worker is serving the batch. It goes on with: ${commandFor("attach", name)}`);
}

/** Shows a batch until it ends or the user leaves, keeps `--out` up to date, and serves it whenever nothing else does. */
export async function followBatch(client: TaskClient, name: string, flags: FollowFlags): Promise<number> {
  const { batches } = client;
  const batch = await batches.runOf(name);
  const { template, limits } = batch;
  const out = flags.out === undefined ? undefined : await checkOutFile(flags.out);
  const display = flags.quiet ? undefined : new BatchDisplay(client);
  let latest: BatchStatus | undefined;
  const writeOut = async () => {
    if (!out) return;
    await replaceFile(out.path, Buffer.from(await batches.export(name, out.format))).catch((error: unknown) => {
      throw new UsageError(`${out.path} cannot be written, and has only earlier results: ${messageOf(error)}`);
    });
  };
  const keepFresh = async (signal: AbortSignal) => {
    for (let written: BatchStatus | undefined; ;) {
      const [began, status] = [performance.now(), latest];
      try {
        if (status !== written) await writeOut();
        written = status;
        if (status) await display?.showRows(status);
      } catch (error) {
        (display ?? { tell: say }).tell(messageOf(error));
      }
      await sleep(Math.max(REFRESH_MS, (performance.now() - began) / REFRESH_SHARE), undefined, { signal });
    }
  };

  await writeOut();
  const code = await watchAndServe(client, {
    agents: agentsOf(batch),
    needsWorker: (agent) =>
      agent === template.agent ? batchNeedsWorker(client, name) : stageNeedsWorker(client, name, agent),
    async localAgent(agent) {
      const local = await localAgent(agent, flags.config);
      return local && { ...local, worker: { slots: limits.concurrency, ...local.worker } };
    },
    async follow(signal) {
      const over = new AbortController();
      const fresh = ignoreErrors(keepFresh(over.signal));
      try {
        return await batches.result(name, {
          signal,
          onStatus: (status) => void ((latest = status), display?.show(status)),
        });
      } finally {
        over.abort();
        await fresh;
        display?.clear();
      }
    },
    async report(status) {
      await display?.showRows(status);
      await writeOut();
      if (flags.json) printJson({ ...status, results: await batches.rows(name) });
      (flags.json ? console.error : console.log)(printable(await summaryOf(client, status)));
      if (status.pending > 0) say("The same command again goes on with the rows that have not begun.");
      if (status.failed > 0 && !flags.retryFailed)
        say("To run the failed rows again, repeat the batch command with --retry-failed.");
      return status.succeeded === status.rows && !status.refusal && !status.mayLackRows ? EXIT.success : EXIT.failure;
    },
    farewell() {
      say(`The batch is not cancelled. Go on with the same command, or:  ${commandFor("attach", name)}`);
      say(`Or end it:                                                    ${commandFor("cancel", name)}`);
    },
    linger: () => batches.linger(name),
  });
  // Rows may have ended while the worker was stopping.
  if (code === EXIT.interrupted) await writeOut();
  return code;
}
