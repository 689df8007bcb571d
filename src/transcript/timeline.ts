import { UsageError } from "../base/errors.js";
import type { TokenUsage } from "../loop/steps.js";
import type { Ref, WriteReport } from "../loop/journal/writes.js";
import { StoreError } from "../store/backend.js";
import type { Artifacts } from "../store/store.js";
import { HistoryManager, type Entry } from "./history-manager.js";
import type { Observation } from "./observation.js";

/** One reply of the model and all that came of it. Step 0 is the opening of the browser. */
export interface TimelineStep {
  step: number;
  at: string;
  reasoning: string;
  /** A call has no `result` until the step is over. */
  calls: { tool: string; input: unknown; result?: { ok: boolean; text: string } }[];
  writes: WriteReport[];
  notes: string[];
  steering: string[];
  /** It ended in another browser than it began in. */
  recovered: boolean;
  /** Older steps were summarised after it. */
  compacted: boolean;
  /** The page as the step left it. */
  url?: string;
  screenshot?: Ref;
  usage?: TokenUsage;
}

/** Up to `limit` steps, newest first, from `head` back. It reads no more of the transcript than that. */
export async function stepsBefore(
  artifacts: Artifacts,
  head: Ref | null,
  limit: number,
): Promise<{ steps: TimelineStep[]; earlier: Ref | null }> {
  const groups = new Map<number, Entry[]>();
  let [earlier, before]: [Ref | null, Entry | undefined] = [head, undefined];
  while (earlier) {
    before = await entryAt(artifacts, earlier);
    if (!groups.has(before.step) && groups.size === limit) break;
    groups.set(before.step, [before, ...(groups.get(before.step) ?? [])]);
    [earlier, before] = [before.previous, undefined];
  }
  const history = new HistoryManager(artifacts);
  const all = [...groups.values()];
  const steps = all.map((entries, index) => stepOf(history, entries, all[index + 1]?.at(-1) ?? before));
  return { steps: await Promise.all(steps), earlier };
}

/** A caller's cursor could name any artifact, and must get none but the transcript. */
async function entryAt(artifacts: Artifacts, ref: Ref): Promise<Entry> {
  const entry = await artifacts.getJson<Partial<Entry> | null>(ref).catch((error: unknown) => {
    if (!(error instanceof SyntaxError || (error instanceof StoreError && !error.transient))) throw error;
  });
  if (entry?.kind && typeof entry.index === "number") return entry as Entry;
  throw new UsageError("That part of the task's transcript is not in the store.");
}

async function stepOf(history: HistoryManager, entries: Entry[], previous: Entry | undefined): Promise<TimelineStep> {
  const reply = entries.find((entry) => entry.kind === "reply");
  const briefings = entries.filter((entry) => entry.kind === "briefing");
  const observation = briefings.findLast((each) => each.observation)?.observation;
  const seen = observation ? await history.artifacts.getJson<Observation>(observation) : undefined;
  const calls = (reply?.calls ?? []).map(async ({ name: tool, input }, index) => {
    const result = briefings[0]?.results[index];
    return { tool, input, ...(result && { result: { ok: result.ok, text: await history.resultText(result) } }) };
  });
  return {
    step: entries[0]?.step ?? 0,
    at: entries[0]?.at ?? "",
    reasoning: reply?.text ?? "",
    calls: await Promise.all(calls),
    writes: briefings.flatMap(({ writes }) => writes),
    notes: [...briefings.flatMap(({ notes }) => notes), ...(seen?.notes ?? [])],
    steering: briefings.flatMap(({ steering }) => steering),
    recovered:
      (briefings.at(-1)?.tally.recoveries ?? 0) > (previous?.kind === "briefing" ? previous.tally.recoveries : 0),
    compacted: entries.some(({ kind }) => kind === "summary"),
    ...(seen && { url: seen.url, screenshot: seen.screenshot ?? undefined }),
    ...(reply && { usage: reply.usage }),
  };
}
