import { setTimeout as sleep } from "node:timers/promises";
import type { TaskClient } from "../client/task-client.js";
import { messageOf } from "../src/base/errors.js";
import { ignoreErrors, succeeds } from "../src/base/ignore-errors.js";
import type { OpenWorker } from "../worker/start-worker.js";
import { say } from "./output.js";
import { makeAgent, savedAgent, scheduleAgentNames } from "./saved-agents.js";

const LOOK_MS = 1000;
const RETRY_MS = 60_000;

/** Keeps a worker serving the agents that `schedule create` has saved in the home, as they come, change and go. */
export class ScheduleAgents {
  /** By agent, the settings that it is served with. */
  private readonly served = new Map<string, string>();
  /** By agent and settings, when serving last failed. */
  private readonly failedAt = new Map<string, number>();
  private readonly told = new Set<string>();

  constructor(
    private readonly client: TaskClient,
    private readonly worker: () => Promise<OpenWorker>,
  ) {}

  async keepUp(signal: AbortSignal): Promise<void> {
    while (await succeeds(sleep(LOOK_MS, undefined, { signal }))) await this.catchUp();
  }

  /** One schedule's missing key must not stop the others, so a failure is said, once, and tried again. */
  async catchUp(): Promise<void> {
    const names = await scheduleAgentNames().catch((error: unknown) => void this.tell(messageOf(error)));
    for (const name of new Set(names ? [...this.served.keys(), ...names] : [])) {
      await this.update(name).catch(async (error: unknown) => {
        if (this.told.has(name + messageOf(error))) return;
        this.told.add(name + messageOf(error));
        this.tell(`${await this.titleOf(name)} cannot be served here: ${messageOf(error)}`);
      });
    }
  }

  private async update(name: string): Promise<void> {
    const source = await savedAgent(name);
    if (this.served.get(name) === JSON.stringify(source)) return;
    if (this.served.delete(name)) await (await this.worker()).dismiss(name);
    const attempt = name + JSON.stringify(source);
    if (!source || Date.now() - (this.failedAt.get(attempt) ?? 0) < RETRY_MS) return;
    this.failedAt.set(attempt, Date.now());
    const { agent } = await makeAgent(name, source);
    // Without a secret this process could only fail each run.
    await agent.secretSources.read();
    await (await this.worker()).serve(agent);
    this.failedAt.delete(attempt);
    this.served.set(name, JSON.stringify(source));
    say(`${await this.titleOf(name)} is served here.`);
  }

  private async titleOf(agent: string): Promise<string> {
    const records = await ignoreErrors(this.client.schedules.records.list());
    const name = records?.find(({ template }) => template.agent === agent)?.name;
    return name === undefined ? `The agent ${agent}` : `The schedule ${name}`;
  }

  private tell(text: string): void {
    if (!this.told.has(text)) say(text);
    this.told.add(text);
  }
}
