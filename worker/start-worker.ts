import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { agentActivities, declinedActivities, releaseActivities, type ServedAgent } from "../activities/agent.js";
import { browserActivities, leaseActivities } from "../activities/browser.js";
import { recordActivities } from "../activities/records.js";
import { within } from "../src/browser/changes.js";
import { chromiumProgram } from "../src/browser/chromium-program.js";
import type { BrowserProvider } from "../src/browser/remote/provider.js";
import { Presence } from "../src/store/presence.js";
import { ensureProgram } from "../src/store/program-cache.js";
import { adoptionQueue, agentQueue, slotsQueue } from "../workflows/definitions.js";
import { BrowserPool } from "./browser-pool.js";
import { LeaseDesk } from "./lease-desk.js";
import type { Services } from "./services.js";
import { Pollers, type Poller } from "./temporal-workers.js";
import type { WorkerSettings } from "./worker-options.js";

/** How long a worker that is stopping lets the actions under way finish. */
const ACTION_GRACE_MS = 15_000;

export interface PerdureWorker {
  /** Resolves after `stop`, and rejects if the worker fails for good. */
  readonly stopped: Promise<void>;
  /** Lets the actions under way finish, hands each task over to other workers, and closes the browser. */
  stop(): Promise<void>;
}

export interface StartOptions extends WorkerSettings {
  /** Keep a finished task's browser for the next task. */
  reuseBrowser?: boolean;
}

export async function startWorker(
  services: Services,
  agents: ServedAgent[],
  options: StartOptions = {},
): Promise<PerdureWorker> {
  const { env, store } = services;
  const { role = "all", slots = 4 } = options;
  const local = role !== "workflows" && agents.some(({ browser }) => !browser);
  const pool = local ? await openPool(options, slots, env) : undefined;
  const queue = `perdure/browser/${randomUUID()}`;
  const desk = role === "workflows" ? undefined : new LeaseDesk(pool, store, queue, () => services.own());
  const running: Record<"steps" | "leases" | "workflows", Poller[]> = { steps: [], leases: [], workflows: [] };
  let pollers: Pollers | undefined;
  let presence: { stop(): Promise<void> } | undefined;

  const stopAll = (list: Poller[]) => Promise.all(list.map((poller) => poller.stop()));
  // An action's result must reach its workflow before the end of its lease does, and its writes need a workflow to
  // record them until then. Hence the order.
  const shutDown = async () => {
    desk?.drain();
    const leasesStopped = stopAll(running.leases);
    const stepsStopped = stopAll(running.steps);
    await within(ACTION_GRACE_MS, stepsStopped);
    await desk?.close();
    await Promise.all([leasesStopped, stepsStopped, stopAll(running.workflows), pool?.close(), presence?.stop()]);
    await pollers?.close();
  };

  try {
    const temporal = await services.temporal();
    pollers = await Pollers.connect(temporal, env);
    const lasting = { shutdownGraceTime: "2 minutes" } as const;
    if (desk) {
      const activities = browserActivities(desk);
      running.steps.push(
        await pollers.activities({
          taskQueue: queue,
          activities,
          maxConcurrentActivityTaskExecutions: slots * 3,
          ...lasting,
        }),
      );
      for (const agent of [undefined, ...agents]) {
        const taskQueue = agent ? slotsQueue(agentQueue(agent.name)) : adoptionQueue(queue);
        const activities = leaseActivities(desk, temporal.client, agent);
        running.leases.push(
          await pollers.activities({ taskQueue, activities, maxConcurrentActivityTaskExecutions: slots, ...lasting }),
        );
      }
    }
    for (const agent of role === "browsers" ? [] : agents) {
      const activities = { ...agentActivities(agent, store), ...recordActivities(store) };
      running.workflows.push(await pollers.workflows({ taskQueue: agentQueue(agent.name), activities }));
    }
    const facts = {
      host: hostname(),
      pid: process.pid,
      role,
      agents: agents.map(({ name }) => name),
      slots: desk ? slots : 0,
      startedAt: new Date().toISOString(),
    };
    presence = await new Presence(store).announce("workers", () => {
      // A console may have started since its browsers did.
      void Promise.allSettled([desk?.tasks.length && services.own()]);
      return { ...facts, tasks: desk?.tasks ?? [] };
    });
  } catch (error) {
    await shutDown();
    throw error;
  }

  let stopping: Promise<void> | undefined;
  const stop = () => (stopping ??= shutDown());
  const stopped = Promise.all(Object.values(running).flatMap((list) => list.map((poller) => poller.running))).finally(
    stop,
  );
  return { stop, stopped: stopped.then(() => undefined) };
}

/** Serves only what a cancelled task needs to end, and so needs neither the model's key nor a Chromium. */
export async function startSteward(
  services: Services,
  agent: string,
  browser?: BrowserProvider,
): Promise<Pick<PerdureWorker, "stop">> {
  const pollers = await Pollers.connect(await services.temporal(), services.env);
  const poller = await pollers.workflows({
    taskQueue: agentQueue(agent),
    activities: {
      ...declinedActivities,
      ...releaseActivities(browser, services.store),
      ...recordActivities(services.store),
    },
  });
  return { stop: () => poller.stop().then(() => pollers.close()) };
}

async function openPool(options: StartOptions, slots: number, env: NodeJS.ProcessEnv): Promise<BrowserPool> {
  const { browser, maxBrowserMb = 1024, maxPageMb = 2048, reuseBrowser: reuse = false } = options;
  const executablePath = browser?.executablePath ?? (await ensureProgram(chromiumProgram(env), env));
  const pool = new BrowserPool({ slots, launch: { ...browser, executablePath }, maxBrowserMb, maxPageMb, reuse, env });
  void pool.warmUp();
  return pool;
}
