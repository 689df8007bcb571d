import type { Checkpoint } from "../browser/context/checkpoint.js";
import { isDamage } from "../store/backend.js";
import type { Artifacts, Store } from "../store/store.js";
import type { Conclusion } from "../store/task-records.js";
import {
  HISTORY_FORMAT,
  withRun,
  type EarlierRuns,
  type PastRun,
  type SerializedHistory,
} from "../transcript/past-runs.js";
import type { RunnerOptions } from "./runner-options.js";
import { Conversations } from "./saved-conversations.js";

/** What an agent carries from run to run. In a named conversation, the stored copy takes precedence. */
export class RunMemory {
  history: SerializedHistory;
  browser: Checkpoint | undefined;
  private readonly conversation: string | undefined;

  constructor(
    { initialHistory, initialState, conversation }: RunnerOptions,
    private readonly store: () => Promise<Store>,
  ) {
    const { summary, runs = [], agentState = null } = initialHistory ?? {};
    this.history = structuredClone({
      format: HISTORY_FORMAT,
      ...(summary && { summary }),
      runs,
      agentState: initialState ?? agentState,
    });
    this.conversation = conversation;
  }

  async recall(): Promise<EarlierRuns> {
    const stored = await this.inStore((conversations, id) => conversations.latest(id));
    if (stored) [this.history, this.browser] = [stored.history, stored.browser];
    return { history: this.history, browser: this.browser };
  }

  /** A run that is already in the history, as after a program's restart, is not added again. */
  async add(run: PastRun, { checkpoint, result }: Conclusion, artifacts: Artifacts): Promise<void> {
    if (this.history.runs.some(({ id }) => id === run.id)) return;
    const saved = checkpoint ? await artifacts.getJson<Checkpoint>(checkpoint).catch(unlessDamaged) : undefined;
    // The checkpoint's `profile` refers to that task's artifacts, which a later task cannot read.
    this.browser = saved ? { ...saved, profile: undefined } : this.browser;
    this.history = withRun(this.history, run, result.agentState);
    await this.inStore((conversations, id) => conversations.add(id, { history: this.history, browser: this.browser }));
  }

  async replaceRuns(summary: string): Promise<void> {
    this.history = { ...this.history, summary, runs: [] };
    await this.inStore((conversations, id) =>
      conversations.amend(id, { history: this.history, browser: this.browser }),
    );
  }

  private async inStore<T>(work: (conversations: Conversations, id: string) => Promise<T>): Promise<T | undefined> {
    return this.conversation === undefined ? undefined : work(new Conversations(await this.store()), this.conversation);
  }
}

function unlessDamaged(error: unknown): undefined {
  if (!isDamage(error)) throw error;
  return undefined;
}
