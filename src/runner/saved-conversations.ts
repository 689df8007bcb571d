import { NotFoundError, ConflictError, UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import { inBatches, type Store } from "../store/store.js";
import type { EarlierRuns, SerializedHistory } from "../transcript/past-runs.js";

export interface ConversationSummary {
  id: string;
  runs: number;
  lastInstruction: string;
  updatedAt: string;
}

/** Named conversations: an agent's history and browser, as they stood after each run. */
export class Conversations {
  /** @internal */
  constructor(private readonly store: Store) {}

  /** The latest first. */
  async list(): Promise<ConversationSummary[]> {
    const keys = await this.store.backend.list("conversations");
    const all = await inBatches(keys, (key) => this.store.read<ConversationSummary>(key));
    return all.filter((each) => each !== undefined).sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
  }

  /** @param runs gives the history as it stood after this many runs. @default all */
  async get(id: string, { runs }: { runs?: number } = {}): Promise<SerializedHistory> {
    return (await this.after(id, runs)).history;
  }

  /** Begins another conversation with the first `runs` of this one. Neither then changes the other. */
  async branch(id: string, newId: string, { runs }: { runs?: number } = {}): Promise<ConversationSummary> {
    const last = await this.after(id, runs);
    if ((await this.length(newId)) > 0) throw new ConflictError(`There is a conversation "${newId}" already.`);
    const length = runs ?? (await this.length(id));
    for (let run = 1; run <= length; run++) await this.store.writeOnce(this.key(newId, run), await this.after(id, run));
    return this.summarise(newId, length, last);
  }

  async delete(id: string): Promise<void> {
    await this.after(id, undefined);
    for (let run = await this.length(id); run > 0; run--) await this.store.backend.delete(this.key(id, run));
    await this.store.backend.delete(`conversations/${this.digest(id)}`);
  }

  /** @internal */
  async latest(id: string): Promise<EarlierRuns | undefined> {
    const length = await this.length(id);
    return length > 0 ? this.after(id, length) : undefined;
  }

  /** @internal If two processes add at once, each gets a number of its own. */
  async add(id: string, state: EarlierRuns): Promise<void> {
    const json = JSON.stringify(state);
    let run = (await this.length(id)) + 1;
    while (JSON.stringify(await this.store.writeOnce(this.key(id, run), state)) !== json) run++;
    await this.summarise(id, run, state);
  }

  /** @internal Puts a compacted history in the place of the latest. */
  async amend(id: string, state: EarlierRuns): Promise<void> {
    await this.store.write(this.key(id, Math.max(1, await this.length(id))), state);
  }

  private async after(id: string, runs: number | undefined): Promise<EarlierRuns> {
    const length = await this.length(id);
    if (length === 0) throw new NotFoundError(`There is no conversation "${id}".`);
    const state = await this.store.read<EarlierRuns>(this.key(id, Number(runs ?? length)));
    if (!state)
      throw new UsageError(`The conversation "${id}" can be taken after 1 to ${length} runs, and not ${runs}.`);
    return state;
  }

  private async summarise(id: string, runs: number, { history }: EarlierRuns): Promise<ConversationSummary> {
    const summary = {
      id,
      runs,
      lastInstruction: clip(history.runs.at(-1)?.instruction ?? "", 200),
      updatedAt: new Date().toISOString(),
    };
    await this.store.write(`conversations/${this.digest(id)}`, summary);
    return summary;
  }

  private async length(id: string): Promise<number> {
    return (await this.store.backend.list(`conversation-runs/${this.digest(id)}`)).length;
  }

  private key(id: string, run: number): string {
    return `conversation-runs/${this.digest(id)}/${run}`;
  }

  private digest(id: string): string {
    if (typeof id === "string" && /^[^\p{C}]{1,200}$/u.test(id)) return this.store.cipher.digest(`conversation ${id}`);
    throw new UsageError("A conversation's id is one line of 1 to 200 characters.");
  }
}
