import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { agentActivities, declinedActivities, releaseActivities, type ServedAgent } from "../activities/agent.js";
import { browserActivities, leaseActivities } from "../activities/browser.js";
import { officeActivities } from "../activities/office.js";
import { recordActivities } from "../activities/records.js";
import { messageOf } from "../src/base/errors.js";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import { chromiumProgram } from "../src/browser/launch/chromium-program.js";
import type { BrowserProvider } from "../src/browser/remote/provider.js";
import { Presence } from "../src/store/presence.js";
import { within } from "../src/system/change-notifier.js";
import { ensureProgram } from "../src/system/program-cache.js";
import { updateSchedulesOf } from "../temporal/schedule-spec.js";
import type { Services } from "../temporal/services.js";
import { adoptionQueue, agentQueue, slotsQueue } from "../workflows/definitions.js";
import { officeQueue } from "../workflows/office.js";
import { BrowserPool } from "./browser-pool.js";
import { LeaseRegistry } from "./lease-registry.js";
import { hasBacklog } from "./slot-demand.js";
import { startTelemetry } from "./telemetry/index.js";
import type { Watcher } from "./telemetry/watcher.js";
import { Pollers, type Poller } from "./temporal-workers.js";
import { type WorkerSettings, WORKER_DEFAULTS } from "./worker-options.js";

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

/** A worker whose agents can change while it runs. */
export interface OpenWorker extends PerdureWorker {
  serve(agent: ServedAgent): Promise<void>;
  /** Resolves when the agent's tasks have left this worker. */
  dismiss(name: string): Promise<void>;
}

export async function startWorker(
  services: Services,
  agents: ServedAgent[],
  options: StartOptions = {},
): Promise<OpenWorker> {
  const { env, store } = services;
  const { role = WORKER_DEFAULTS.role, slots = WORKER_DEFAULTS.slots } = options;
  const queue = `perdure/browser/${randomUUID()}`;
  const registry = role === "workflows" ? undefined : new LeaseRegistry(undefined, store, queue, () => services.own());
  const equip = async (all: ServedAgent[]) => {
    if (registry && all.some(({ browser }) => !browser)) registry.pool ??= await openPool(options, slots, env);
  };
  await equip(agents);
  const running = new Set<{ poller: Poller; kind: "steps" | "leases" | "workflows"; agent?: string }>();
  let pollers: Pollers | undefined;
  let presence: { stop(): Promise<void> } | undefined;
  let watcher: Watcher | undefined;
  let joining: Promise<void> | undefined;
  let fail: (error: unknown) => void;
  let end: () => void;
  const ended = new Promise<void>((resolve, reject) => ([end, fail] = [resolve, reject]));

  const stopAll = (kind: string, agent?: string) =>
    Promise.all(
      [...running]
        .filter((each) => each.kind === kind && (agent === undefined || each.agent === agent))
        .map((each) => each.poller.stop().then(() => running.delete(each))),
    );
  // An action's result must reach its workflow before the end of its lease does, and its writes need a workflow to
  // record them until then. Hence the order.
  const shutDown = async () => {
    await ignoreErrors(joining);
    registry?.drain();
    const leasesStopped = stopAll("leases");
    const stepsStopped = stopAll("steps");
    await within(ACTION_GRACE_MS, stepsStopped);
    await registry?.close();
    await Promise.all([leasesStopped, stepsStopped, stopAll("workflows"), registry?.pool?.close(), presence?.stop()]);
    await Promise.all([pollers?.close(), watcher?.close()]);
  };
  let stopping: Promise<void> | undefined;
  const stop = () => (stopping ??= shutDown().finally(end));
  const stopped = ended.finally(stop);

  try {
    const obstacle = () => (stopping ? "It is stopping." : presence ? undefined : "It is starting.");
    const usage = () => ({ all: registry ? slots : 0, used: registry?.tasks.length ?? 0 });
    const watching = (watcher = await startTelemetry(options, { services, obstacle, slots: usage }));
    const temporal = await services.temporal();
    const connected = (pollers = await Pollers.connect(temporal, store, env));
    const keep = (kind: "steps" | "leases" | "workflows", poller: Poller, agent?: string) => {
      running.add({ poller, kind, agent });
      poller.running.catch(fail);
    };
    const forBrowsers = (taskQueue: string, activities: object, atOnce: number) =>
      connected.activities({
        taskQueue,
        activities,
        maxConcurrentActivityTaskExecutions: atOnce,
        shutdownGraceTime: "2 minutes",
      });
    const serve = async (agent: ServedAgent) => {
      const taskQueue = agentQueue(agent.name);
      await equip([agent]);
      if (registry) {
        const activities = watching.watch(leaseActivities(registry, temporal.client, agent), agent.name);
        keep("leases", await forBrowsers(slotsQueue(taskQueue), activities, slots), agent.name);
      }
      if (role === "browsers") return;
      const activities = watching.watch({ ...agentActivities(agent, store), ...recordActivities(store) }, agent.name);
      keep("workflows", await connected.workflows({ taskQueue, activities }), agent.name);
      keep("workflows", await serveOffice(connected, services, taskQueue, agent), agent.name);
      await updateSchedulesOf(services, agent.name).catch((error: unknown) =>
        process.emitWarning(`The schedules of ${agent.name} could not be brought up to date: ${messageOf(error)}`),
      );
    };
    if (registry)
      registry.hasBacklog = () => {
        const served = [...running].flatMap(({ kind, agent }) => (kind === "leases" && agent) || []);
        return hasBacklog(
          temporal,
          served.map((name) => slotsQueue(agentQueue(name))),
        );
      };
    const dismiss = async (name: string) => {
      await stopAll("leases", name);
      await stopAll("workflows", name);
    };
    if (registry) {
      keep("steps", await forBrowsers(queue, watching.watch(browserActivities(registry)), slots * 3));
      keep(
        "leases",
        await forBrowsers(adoptionQueue(queue), watching.watch(leaseActivities(registry, temporal.client)), slots),
      );
    }
    for (const agent of agents) await serve(agent);
    const facts = {
      host: hostname(),
      pid: process.pid,
      role,
      slots: registry ? slots : 0,
      startedAt: new Date().toISOString(),
    };
    presence = await new Presence(store).announce("workers", () => {
      // A console may have started since the browsers did.
      void ignoreErrors(registry?.tasks.length && services.own());
      return {
        ...facts,
        agents: [...new Set([...running].flatMap(({ agent }) => agent ?? []))],
        tasks: registry?.tasks ?? [],
      };
    });
    return { stop, stopped, dismiss, serve: async (agent) => (stopping ? undefined : (joining = serve(agent))) };
  } catch (error) {
    void ignoreErrors(stopped);
    await stop();
    throw error;
  }
}

/** Serves only what a cancelled task or batch needs to end, and so needs neither the model's key nor a Chromium. */
export async function startClosingWorker(
  services: Services,
  agent: string,
  browser?: BrowserProvider,
): Promise<Pick<PerdureWorker, "stop">> {
  const pollers = await Pollers.connect(await services.temporal(), services.store, services.env);
  const taskQueue = agentQueue(agent);
  const activities = {
    ...declinedActivities,
    ...releaseActivities(browser, services.store),
    ...recordActivities(services.store),
  };
  const running = [await pollers.workflows({ taskQueue, activities }), await serveOffice(pollers, services, taskQueue)];
  return { stop: () => Promise.all(running.map((poller) => poller.stop())).then(() => pollers.close()) };
}

async function serveOffice(pollers: Pollers, services: Services, queue: string, agent?: ServedAgent): Promise<Poller> {
  return pollers.activities({
    taskQueue: officeQueue(queue),
    activities: officeActivities(services, (await services.temporal()).client, agent),
    // One for each batch, each scheduled run and each task that waits for its turn. They mostly sleep.
    maxConcurrentActivityTaskExecutions: 5000,
  });
}

async function openPool(options: StartOptions, slots: number, env: NodeJS.ProcessEnv): Promise<BrowserPool> {
  const { maxBrowserMb = WORKER_DEFAULTS.maxBrowserMb, maxPageMb = WORKER_DEFAULTS.maxPageMb } = options;
  const { browser, reuseBrowser: reuse = false } = options;
  const executablePath = browser?.executablePath ?? (await ensureProgram(chromiumProgram(env), env));
  const pool = new BrowserPool({ slots, launch: { ...browser, executablePath }, maxBrowserMb, maxPageMb, reuse, env });
  void pool.warmUp();
  return pool;
}
