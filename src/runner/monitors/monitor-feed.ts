import type { Display } from "../../browser/images/viewport.js";
import type { TaskState } from "../../loop/actions.js";
import type { Ref } from "../../loop/journal/identity.js";
import { plainWriteLine } from "../../prompts/prompts.js";
import type { Artifacts } from "../../store/store.js";
import { outcomeOf } from "../../transcript/trace.js";
import { TranscriptReader, type LoadedBriefing } from "../../transcript/transcript-reader.js";
import type { MonitorSet } from "./monitor-set.js";

/** Tells monitors of a transcript as it grows, so they hear the same whichever process ran the steps. They count steps from 0. */
export class MonitorFeed {
  private readonly reader: TranscriptReader;

  constructor(
    private readonly monitors: MonitorSet,
    private readonly run: { maxSteps: number; display: Display; agentState: TaskState | null },
  ) {
    this.reader = new TranscriptReader({ screenshots: true, agentState: run.agentState });
  }

  async read(artifacts: Artifacts, head: Ref | null): Promise<void> {
    const { monitors } = this;
    for (const entry of monitors.isEmpty ? [] : await this.reader.read(artifacts, head)) {
      if (entry.kind === "briefing") this.tellOf(entry);
      else if (entry.kind === "summary")
        monitors.tell("compactionTriggered", entry.step, entry.tokens.before, entry.tokens.after);
      else {
        const { step, calls, usage, text: thinking } = entry;
        const actions = calls.flatMap(({ action }) => action ?? []);
        monitors.tell("stepCompleted", step - 1, { actions, usage, ...(thinking.trim() && { thinking }) });
      }
    }
  }

  private tellOf(briefing: LoadedBriefing): void {
    const { monitors } = this;
    const { step: next, calls, results, writes, notes, steering, plan, page, agentState } = briefing;
    const step = Math.max(0, next - 1);
    for (const [index, result] of results.entries()) {
      const action = calls[index]?.action;
      if (!action) monitors.tell("noted", step, result.text);
      else if (result.blocked) monitors.tell("actionBlocked", step, action, result.text);
      else monitors.tell("actionExecuted", step, action, outcomeOf(result));
      if (result.rejected !== undefined) monitors.tell("terminationRejected", step, result.rejected);
    }
    const said = [...steering.map((text) => `Steered: ${text}`), ...(plan ? [`The plan: ${plan}`] : [])];
    for (const text of [...writes.map(plainWriteLine), ...notes, ...said]) monitors.tell("noted", step, text);
    if (!page || briefing.closing) return;
    const { format, ...size } = this.run.display;
    const screenshot = { data: briefing.screenshot, mimeType: `image/${format}`, ...size } as const;
    const { maxSteps } = this.run;
    monitors.tell("stepStarted", next, { stepIndex: next, maxSteps, url: page.url, screenshot, agentState });
  }
}
