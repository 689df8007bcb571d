// The one place that turns stored entries into steps. Events, monitors, a run's history and the timeline are views of it.
import type { TaskState } from "../loop/actions.js";
import type { Ref } from "../loop/journal/identity.js";
import type { CallResult } from "../loop/call-result.js";
import type { Artifacts } from "../store/store.js";
import { HistoryManager, type BriefingEntry, type Entry, type ReplyEntry } from "./history-manager.js";
import type { Observation } from "./observation.js";

export type ReplyCall = ReplyEntry["calls"][number];

/** A briefing with all that it refers to. Its results have their whole texts, and its notes include the page's. */
export type LoadedBriefing = Extract<Entry, BriefingEntry> & {
  /** The calls that its results answer, in the same order. */
  calls: ReplyCall[];
  page?: Observation;
  /** Empty unless the reader was asked for screenshots and the page has one. */
  screenshot: Buffer;
  /** The model's saved state after those calls. A helper's state is its own, and does not count. */
  agentState: TaskState | null;
};

export type LoadedEntry = Exclude<Entry, BriefingEntry> | LoadedBriefing;

/** One reply of the model and all that came of it. Steps count from 1, and step 0 is the opening of the browser. */
export interface Step<Briefing = LoadedBriefing> {
  step: number;
  at: string;
  reply?: Extract<Entry, ReplyEntry>;
  /** A call has no `result` until the step is over. */
  calls: (ReplyCall & { result?: CallResult })[];
  /** What the model was told next. There are two if older steps were summarised in between. */
  briefings: Briefing[];
  compacted: boolean;
}

/** Reads a transcript as it grows, and gives each entry once. If the store fails, the same entries are given next time. */
export class TranscriptReader {
  private head: Ref | null = null;
  private last: LoadedEntry | undefined;
  private agentState: TaskState | null;

  constructor(private readonly options: { screenshots?: boolean; agentState?: TaskState | null } = {}) {
    this.agentState = options.agentState ?? null;
  }

  async read(artifacts: Artifacts, head: Ref | null): Promise<LoadedEntry[]> {
    if (head === this.head) return [];
    const entries = await new HistoryManager(artifacts).from(head, (this.last?.index ?? -1) + 1);
    const loaded = await this.load(artifacts, entries);
    this.head = head;
    return loaded;
  }

  /** @param entries oldest first, and following on those that were loaded before */
  async load(artifacts: Artifacts, entries: readonly Entry[]): Promise<LoadedEntry[]> {
    const history = new HistoryManager(artifacts);
    const loaded: LoadedEntry[] = [];
    let { last, agentState } = this;
    for (const entry of entries) {
      if (entry.kind !== "briefing") {
        loaded.push((last = entry));
        continue;
      }
      const calls = last?.kind === "reply" ? last.calls : [];
      const results = await Promise.all(
        entry.results.map(async (result) => ({ ...result, text: await history.resultText(result) })),
      );
      const page = entry.observation ? await artifacts.getJson<Observation>(entry.observation) : undefined;
      const picture = this.options.screenshots && !entry.closing && page?.screenshot;
      const screenshot = picture ? await artifacts.get(picture) : Buffer.of();
      const byHelper = entry.resumes !== undefined || (entry.part !== undefined && !entry.opens);
      for (const [index, { action }] of calls.entries())
        if (action?.type === "writeState" && results[index]?.ok && !byHelper) agentState = action.data;
      const notes = [...entry.notes, ...(page?.notes ?? [])];
      loaded.push((last = { ...entry, calls, results, notes, page, screenshot, agentState }));
    }
    Object.assign(this, { last, agentState });
    return loaded;
  }
}

/** Groups entries, oldest first, into steps. */
export function stepsOf<Briefing extends BriefingEntry & { at: string }>(
  entries: readonly (Exclude<Entry, BriefingEntry> | Briefing)[],
): Step<Briefing>[] {
  const steps: Step<Briefing>[] = [];
  for (const entry of entries) {
    let step = steps.at(-1);
    if (step?.step !== entry.step)
      steps.push((step = { step: entry.step, at: entry.at, calls: [], briefings: [], compacted: false }));
    if (entry.kind === "reply") step.reply = entry;
    else if (entry.kind === "briefing") step.briefings.push(entry);
    else step.compacted = true;
    const [{ results = [] } = {}] = step.briefings;
    step.calls = step.reply?.calls.map((call, index) => ({ ...call, result: results[index] })) ?? [];
  }
  return steps;
}
