import type { ServedAgent } from "../activities/agent.js";
import { UsageError } from "../src/base/errors.js";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import type { BrowserProvider } from "../src/browser/remote/provider.js";
import { Presence, type WorkerPresence } from "../src/store/presence.js";
import type { Services } from "../temporal/services.js";
import type { OpenWorker, PerdureWorker, StartOptions } from "../worker/start-worker.js";

const PROBE_TIMEOUT_MS = 3000;
const WORKFLOW_QUEUE = 1;
/** An agent that a command or a program made for itself. Its keys and secrets are lent to nobody else. */
const PRIVATE_AGENT = /^(run|agent)-[\da-f]{8}-|^demo-[\da-f]{12}$|^(batch|schedule)-[\da-f]{32}$/;

const loadWorker = () => import("../worker/start-worker.js");

/** Finds out which workers and agents are up, and starts a worker in this process. */
export class Workers {
  constructor(private readonly services: Services) {}

  async start(agents: ServedAgent[], options?: StartOptions): Promise<OpenWorker> {
    return (await loadWorker()).startWorker(this.services, agents, options);
  }

  /** Starts a worker that can only end the agent's cancelled tasks, and so needs no key for its model. */
  async startClosing(agent: string, browser?: BrowserProvider): Promise<Pick<PerdureWorker, "stop">> {
    return (await loadWorker()).startClosingWorker(this.services, agent, browser);
  }

  /** Has the worker's code loaded during the seconds that the embedded Temporal server takes to start. */
  preload(): void {
    this.services.whileServerStarts = loadWorker;
  }

  /** The workers that have been heard from lately, oldest first. */
  async list(): Promise<WorkerPresence[]> {
    const workers = await new Presence(this.services.store).list("workers");
    return workers.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
  }

  /** The agents in `configured`, and those that some worker serves now and that are not private. */
  async offeredAgents(configured: readonly string[]): Promise<string[]> {
    const served = (await this.list()).flatMap(({ agents }) => agents);
    return [...new Set([...configured, ...served.filter((name) => !PRIVATE_AGENT.test(name))])].sort();
  }

  /** The named agent, or else the only one, or else "default". @throws UsageError if that agent is not offered */
  async chooseAgent(configured: readonly string[], named: string | undefined): Promise<string> {
    const offered = await this.offeredAgents(configured);
    const agent = named ?? (offered.length === 1 ? offered[0] : "default") ?? "";
    if (offered.includes(agent)) return agent;
    throw new UsageError(`Give an agent that a worker serves: ${offered.join(", ") || "there is none"}.`);
  }

  /** The name of the agent that a command makes from its flags for one batch or schedule. */
  privateAgentName(of: "batch" | "schedule", name: string): string {
    return `${of}-${this.services.store.cipher.digest(`agent\n${of}\n${name}`)}`;
  }

  /** Whether a worker has asked for this agent's tasks lately. The server goes on listing a dead worker for minutes. */
  async hasPollers(agent: string): Promise<boolean> {
    const [{ client, namespace }, { agentQueue }] = await this.connect();
    const queue = { namespace, taskQueue: { name: agentQueue(agent) }, taskQueueType: WORKFLOW_QUEUE };
    return (await client.workflowService.describeTaskQueue(queue)).pollers.length > 0;
  }

  /** Whether a live worker serves a task's or a batch's workflow. Only the answer to a query can show that. */
  async isServed(agent: string, workflowId: string): Promise<boolean> {
    const [{ client }, { stepQuery }] = await this.connect();
    const probe = async () =>
      (await this.hasPollers(agent)) && (await client.workflow.getHandle(workflowId).query(stepQuery)) >= 0;
    return (await ignoreErrors(client.withDeadline(Date.now() + PROBE_TIMEOUT_MS, probe))) ?? false;
  }

  private connect() {
    return Promise.all([this.services.temporal(), import("../workflows/definitions.js")]);
  }
}
