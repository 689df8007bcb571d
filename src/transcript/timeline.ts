import { UsageError } from "../base/errors.js";
import type { Ref } from "../loop/journal/identity.js";
import type { WriteReport } from "../loop/journal/writes.js";
import type { TokenUsage } from "../loop/steps.js";
import { isDamage } from "../store/backend.js";
import type { Artifacts } from "../store/store.js";
import type { Entry } from "./history-manager.js";
import { stepsOf, TranscriptReader, type Step } from "./transcript-reader.js";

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
  /** The step ended in a new browser. */
  recovered: boolean;
  /** Older steps were summarised after this step. */
  compacted: boolean;
  /** The page as the step left it. */
  url?: string;
  screenshot?: Ref;
  usage?: TokenUsage;
}

/** Up to `limit` steps, newest first, from `head` back. `earlier` is the `head` for the next page. */
export async function stepsBefore(
  artifacts: Artifacts,
  head: Ref | null,
  limit: number,
): Promise<{ steps: TimelineStep[]; earlier: Ref | null }> {
  const [entries, numbers] = [[] as Entry[], new Set<number>()];
  let [earlier, recoveries] = [head, 0];
  while (earlier) {
    const entry = await entryAt(artifacts, earlier);
    if (numbers.add(entry.step).size > limit) {
      if (entry.kind === "briefing") recoveries = entry.tally.recoveries;
      break;
    }
    entries.unshift(entry);
    earlier = entry.previous;
  }
  const steps = stepsOf(await new TranscriptReader().load(artifacts, entries)).map((step) => {
    const before = recoveries;
    recoveries = step.briefings.at(-1)?.tally.recoveries ?? before;
    return timelineStep(step, recoveries > before);
  });
  return { steps: steps.reverse(), earlier };
}

/** `ref` comes from an API caller and could name any artifact. Only transcript entries may be returned. */
async function entryAt(artifacts: Artifacts, ref: Ref): Promise<Entry> {
  const entry = await artifacts.getJson<Partial<Entry> | null>(ref).catch((error: unknown) => {
    if (!(error instanceof SyntaxError || isDamage(error))) throw error;
  });
  if (entry?.kind && typeof entry.index === "number") return entry as Entry;
  throw new UsageError("That part of the task's transcript is not in the store.");
}

function timelineStep({ step, at, reply, calls, briefings, compacted }: Step, recovered: boolean): TimelineStep {
  const page = briefings.findLast((each) => each.page)?.page;
  return {
    ...{ step, at, recovered, compacted },
    reasoning: reply?.text ?? "",
    calls: calls.map(({ name: tool, input, result }) => ({
      tool,
      input,
      ...(result && { result: { ok: result.ok, text: result.text } }),
    })),
    writes: briefings.flatMap(({ writes }) => writes),
    notes: briefings.flatMap(({ notes }) => notes),
    steering: briefings.flatMap(({ steering }) => steering),
    ...(page && { url: page.url, screenshot: page.screenshot ?? undefined }),
    ...(reply && { usage: reply.usage }),
  };
}
