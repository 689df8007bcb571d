import { setTimeout as sleep } from "node:timers/promises";
import { answering } from "../client/requests/answering.js";
import { coloursFor, Narrator } from "../client/narration.js";
import type { TaskClient } from "../client/task-client.js";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import type { PerdureWorker } from "../worker/start-worker.js";
import { EXIT } from "./exit.js";
import { interruption } from "./interruption.js";
import { commandFor, obstacles, printResult, say, type JsonFlag } from "./output.js";
import { askAbout, hasTerminal } from "./prompt.js";
import { localAgent, type LocalAgent } from "./saved-agents.js";
import { noteShown } from "./shown-requests.js";

const PROBE_INTERVAL_MS = 3000;

interface ServingOptions extends JsonFlag {
  /** The config file that defines the agent. Without it, the agent is made as it was saved. */
  config?: string;
  /** Leave out the steps, which quote the pages. */
  quiet?: boolean;
}

async function startLocalWorker(client: TaskClient, { agent, worker }: LocalAgent): Promise<PerdureWorker> {
  // Without a secret this process could only fail the task, which another may be able to finish.
  await agent.secretSources.read();
  // No log, since stdout is for the result. No metrics, since their port belongs to the worker that the config is for.
  return client.workers.start([agent], { ...worker, role: "all", logLevel: "silent", metrics: undefined });
}

export async function isServed(client: TaskClient, id: string): Promise<boolean> {
  const claim = await ignoreErrors(client.claimOf(id));
  return claim !== undefined && client.workers.isServed(claim.agent, id);
}

/** False while the store is down. Whoever follows the task reports that outage. */
export async function needsWorker(client: TaskClient, id: string): Promise<boolean> {
  const unfinished = async () => (await ignoreErrors(client.reader.result(id).then((result) => !result))) ?? false;
  return (await unfinished()) && !(await isServed(client, id)) && unfinished();
}

export async function sayIfUnserved(client: TaskClient, id: string): Promise<void> {
  if (await needsWorker(client, id)) say(`No worker is serving the task. It goes on with: ${commandFor("attach", id)}`);
}

interface Watch<Result> {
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

/** Follows a task or a batch until it ends or the user leaves, and serves it if no worker does. Returns the exit status. */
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
    await Promise.all([ignoreErrors(serving), ignoreErrors(followed)]);
    if (worker && announces && !interrupted.aborted) await watch.linger();
    await worker?.stop();
  }
}

export async function followAndServe(client: TaskClient, id: string, options: ServingOptions): Promise<number> {
  const narrator = new Narrator(coloursFor(process.stderr));
  const { agent } = await client.claimOf(id);
  return watchAndServe(client, {
    agent,
    needsWorker: () => needsWorker(client, id),
    localAgent: () => localAgent(agent, options.config),
    follow(signal) {
      const answer = answering(client, {
        async ask(request, closed) {
          const decided = await askAbout(request, closed);
          if (!decided && closed.aborted && !signal.aborted) say(`Request ${request.id} no longer needs an answer.`);
          return decided;
        },
        complain: say,
        signal,
      });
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
