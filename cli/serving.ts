import { setTimeout as sleep } from "node:timers/promises";
import { answering } from "../client/requests/answering.js";
import { coloursFor, Narrator } from "../client/narration.js";
import type { TaskClient } from "../client/task-client.js";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import type { TaskResult } from "../src/loop/task.js";
import type { OpenWorker } from "../worker/start-worker.js";
import { EXIT } from "./exit.js";
import { interruption } from "./interruption.js";
import type { OutFile } from "./out-file.js";
import { commandFor, obstacles, printResult, say, type JsonFlag } from "./output.js";
import { askAbout, hasTerminal } from "./prompt.js";
import { localAgent, type LocalAgent } from "./saved-agents.js";
import { noteShown } from "./shown-requests.js";
import { writeTable } from "./task-table.js";

const PROBE_INTERVAL_MS = 3000;

interface ServingOptions extends JsonFlag {
  /** The config file that defines the agent. Without it, the agent is made as it was saved. */
  config?: string;
  /** Leave out the steps, which quote the pages. */
  quiet?: boolean;
  /** Where the task's table goes. */
  out?: OutFile;
}

async function startLocalWorker(
  client: TaskClient,
  { agent, worker }: LocalAgent,
  running?: OpenWorker,
): Promise<OpenWorker> {
  // Without a secret this process could only fail the task, which another may be able to finish.
  await agent.secretSources.read();
  if (running) return running.serve(agent).then(() => running);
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
  agents: string[];
  needsWorker(agent: string): Promise<boolean>;
  /** Makes the agent, or gives undefined if this process does not know how. */
  localAgent(agent: string): Promise<LocalAgent | undefined>;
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
  let worker: OpenWorker | undefined;
  let announces = false;

  const standBy = async () => {
    const [unserved, told] = [new Set(watch.agents), new Set<string>()];
    for (; ; await sleep(PROBE_INTERVAL_MS, undefined, { signal })) {
      for (const name of unserved) {
        if (!(await watch.needsWorker(name)) || signal.aborted) continue;
        const local = await watch.localAgent(name);
        announces ||= Boolean(local?.agent.webhooks.length);
        if (local) worker = await startLocalWorker(client, local, worker);
        else if (!told.has(name)) say(`Waiting for a worker that serves the agent "${name}".`);
        if (local) unserved.delete(name);
        told.add(name);
      }
      if (worker && unserved.size === 0) return worker;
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

/** Prints a task's result, and writes its table if one is wanted. Returns the exit status. */
export async function report(client: TaskClient, result: TaskResult, { json, out }: ServingOptions): Promise<number> {
  const code = printResult(result, { json });
  return out && code === EXIT.success ? writeTable(client, result.id, out) : code;
}

export async function followAndServe(client: TaskClient, id: string, options: ServingOptions): Promise<number> {
  const narrator = new Narrator(coloursFor(process.stderr));
  const { agent } = await client.claimOf(id);
  return watchAndServe(client, {
    agents: [agent],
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
    report: (result) => report(client, result, options),
    farewell() {
      say(`\nThe task is not cancelled. Go on with it:  ${commandFor("attach", id)}`);
      say(`Or end it:                                 ${commandFor("cancel", id)}`);
    },
    linger: () => client.linger(id),
  });
}
