import { setTimeout as sleep } from "node:timers/promises";
import { answering } from "../client/answering.js";
import { coloursFor, Narrator } from "../client/narration.js";
import type { TaskClient } from "../client/task-client.js";
import type { PerdureWorker } from "../worker/start-worker.js";
import { EXIT } from "./exit.js";
import { interruption } from "./interruption.js";
import { commandFor, obstacles, printResult, say, type JsonFlag } from "./output.js";
import { askAbout, hasTerminal } from "./prompt.js";
import type { LocalAgent } from "./saved-agents.js";
import { noteShown } from "./shown-requests.js";

const PROBE_TIMEOUT_MS = 3000;
const PROBE_INTERVAL_MS = 3000;
const WORKFLOW_QUEUE = 1;

export interface ServingOptions extends JsonFlag {
  localAgent(): Promise<LocalAgent | undefined>;
  /** Leave out the steps, which quote the pages. */
  quiet?: boolean;
}

async function startLocalWorker(client: TaskClient, { agent, worker }: LocalAgent): Promise<PerdureWorker> {
  // Without a secret this process could only fail the task, which another may be able to finish.
  await agent.secretSources.read();
  const { startWorker } = await import("../worker/start-worker.js");
  // Stdout is for the result, and the port for the worker that the config is meant for.
  return startWorker(client.services, [agent], { ...worker, role: "all", logLevel: "silent", metrics: undefined });
}

/** Whether a worker has asked for this agent's tasks lately. The server goes on listing a dead one for minutes. */
export async function hasPollers(client: TaskClient, agent: string): Promise<boolean> {
  const [temporal, { agentQueue }] = await Promise.all([
    client.services.temporal(),
    import("../workflows/definitions.js"),
  ]);
  const queue = {
    namespace: temporal.namespace,
    taskQueue: { name: agentQueue(agent) },
    taskQueueType: WORKFLOW_QUEUE,
  };
  return (await temporal.client.workflowService.describeTaskQueue(queue)).pollers.length > 0;
}

/** Whether a live worker serves a task's or a batch's workflow, which only an answer from that itself can show. */
export async function answers(client: TaskClient, agent: string, workflowId: string): Promise<boolean> {
  const [{ client: temporal }, { stepQuery }] = await Promise.all([
    client.services.temporal(),
    import("../workflows/definitions.js"),
  ]);
  const probe = async () =>
    (await hasPollers(client, agent)) && (await temporal.workflow.getHandle(workflowId).query(stepQuery)) >= 0;
  const [answer] = await Promise.allSettled([temporal.withDeadline(Date.now() + PROBE_TIMEOUT_MS, probe)]);
  return answer.status === "fulfilled" && answer.value;
}

export async function isServed(client: TaskClient, id: string): Promise<boolean> {
  const [claim] = await Promise.allSettled([client.claimOf(id)]);
  return claim.status === "fulfilled" && answers(client, claim.value.agent, id);
}

/** While the store is down there is no telling, and whoever follows the task reports the outage. */
export async function needsWorker(client: TaskClient, id: string): Promise<boolean> {
  const unfinished = async () => {
    const [read] = await Promise.allSettled([client.services.records.readConclusion(id)]);
    return read.status === "fulfilled" && !read.value;
  };
  return (await unfinished()) && !(await isServed(client, id)) && (await unfinished());
}

export async function sayIfUnserved(client: TaskClient, id: string): Promise<void> {
  if (await needsWorker(client, id)) say(`No worker is serving the task. It goes on with: ${commandFor("attach", id)}`);
}

export interface Watch<Result> {
  agent: string;
  needsWorker(): Promise<boolean>;
  /** Makes the agent, or gives undefined if this process does not know how. */
  localAgent(): Promise<LocalAgent | undefined>;
  follow(signal: AbortSignal): Promise<Result>;
  /** Prints the result, and gives the exit status. */
  report(result: Result): number | Promise<number>;
  /** Says how to go on, when the user has left. */
  farewell(): void;
  /** Gives webhooks a moment, before a worker of this process stops. */
  linger(): Promise<void>;
}

/** Follows something until it ends or the user leaves, and serves it whenever nothing else does. Returns the exit status. */
export async function watchAndServe<Result>(client: TaskClient, watch: Watch<Result>): Promise<number> {
  const interrupted = interruption();
  const over = new AbortController();
  interrupted.addEventListener("abort", () => over.abort());
  const { signal } = over;
  let worker: PerdureWorker | undefined;
  let announces = false;

  const standBy = async () => {
    for (let told = false; ; await sleep(PROBE_INTERVAL_MS, undefined, { signal })) {
      if (!(await watch.needsWorker()) || signal.aborted) continue;
      const local = await watch.localAgent();
      announces = Boolean(local?.agent.webhooks.length);
      if (local) return (worker = await startLocalWorker(client, local));
      if (!told) say(`Waiting for a worker that serves the agent "${watch.agent}".`);
      told = true;
    }
  };
  const serving = standBy();
  const followed = watch.follow(signal);
  try {
    return await watch.report(
      await Promise.race([followed, serving.then(({ stopped }) => stopped).then(() => followed)]),
    );
  } catch (error) {
    if (!interrupted.aborted) throw error;
    watch.farewell();
    return EXIT.interrupted;
  } finally {
    over.abort();
    await Promise.allSettled([serving, followed]);
    if (worker && announces && !interrupted.aborted) await watch.linger();
    await worker?.stop();
  }
}

export async function followAndServe(client: TaskClient, id: string, options: ServingOptions): Promise<number> {
  const narrator = new Narrator(coloursFor(process.stderr));
  return watchAndServe(client, {
    agent: (await client.claimOf(id)).agent,
    needsWorker: () => needsWorker(client, id),
    localAgent: () => options.localAgent(),
    follow(signal) {
      const answer = answering(client, { ask: askAbout, complain: say, signal });
      let showing = Promise.resolve();
      return client.result(id, {
        signal,
        ...(!options.quiet && {
          onEvent: (event) => console.error(narrator.line(event)),
          onStatus: (status) => {
            showing = showing.then(async () => {
              await noteShown(status);
              obstacles(status).forEach(say);
              if (hasTerminal()) answer(status);
            });
          },
        }),
      });
    },
    report: (result) => printResult(result, options),
    farewell() {
      say(`\nThe task is not cancelled. Go on with it:  ${commandFor("attach", id)}`);
      say(`Or end it:                                 ${commandFor("cancel", id)}`);
    },
    linger: () => client.linger(id),
  });
}
