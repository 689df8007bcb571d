import type { Display } from "../../browser/images/viewport.js";
import type { TaskState } from "../../loop/actions.js";
import type { Ref } from "../../loop/journal/writes.js";
import type { Artifacts } from "../../store/store.js";
import { HistoryManager, type BriefingEntry, type Entry } from "../../transcript/history-manager.js";
import type { Observation } from "../../transcript/observation.js";
import { writeLine } from "../../prompts/prompts.js";
import type { MonitorSet } from "./monitor-set.js";

/** Tells monitors of a transcript as it grows. So they hear the same whichever process ran the steps. */
export class MonitorFeed {
  private next = 0;
  private head: Ref | null = null;

  constructor(
    private readonly monitorSet: MonitorSet,
    private readonly run: { maxSteps: number; display: Display; agentState: TaskState | null },
  ) {}

  async read(artifacts: Artifacts, head: Ref | null): Promise<void> {
    if (head === this.head || this.monitorSet.isEmpty) return;
    const history = new HistoryManager(artifacts);
    for (const entry of await history.from(head, this.next)) {
      await this.tellOf(entry, history);
      this.next++;
    }
    this.head = head;
  }

  private async tellOf(entry: Entry, history: HistoryManager): Promise<void> {
    const { monitorSet } = this;
    if (entry.kind === "briefing") return this.tellOfBriefing(entry, history);
    if (entry.kind === "summary")
      return monitorSet.tell("compactionTriggered", entry.step, entry.tokens.before, entry.tokens.after);
    const actions = entry.calls.flatMap(({ action }) => action ?? []);
    monitorSet.tell("stepCompleted", entry.step - 1, {
      actions,
      usage: entry.usage,
      ...(entry.text.trim() && { thinking: entry.text }),
    });
  }

  /** All is read before anything is told, so that a store that fails halfway has nothing told twice. */
  private async tellOfBriefing(entry: BriefingEntry & Entry, history: HistoryManager): Promise<void> {
    const { monitorSet, run } = this;
    const { artifacts } = history;
    const [reply, seen, texts] = await Promise.all([
      entry.previous ? artifacts.getJson<Entry>(entry.previous) : undefined,
      entry.observation ? artifacts.getJson<Observation>(entry.observation) : undefined,
      Promise.all(entry.results.map((result) => history.resultText(result))),
    ]);
    const data = seen?.screenshot && !entry.closing ? await artifacts.get(seen.screenshot) : Buffer.of();
    const step = Math.max(0, entry.step - 1);
    const wasHelper = entry.resumes !== undefined || (entry.part !== undefined && !entry.opens);
    for (const [index, { ok, blocked, rejected }] of entry.results.entries()) {
      const [action, text = ""] = [reply?.kind === "reply" ? reply.calls[index]?.action : undefined, texts[index]];
      if (!action) monitorSet.tell("noted", step, text);
      else if (blocked) monitorSet.tell("actionBlocked", step, action, text);
      else monitorSet.tell("actionExecuted", step, action, { ok, text, ...(!ok && { error: text }) });
      if (rejected !== undefined) monitorSet.tell("terminationRejected", step, rejected);
      if (ok && action?.type === "writeState" && !wasHelper) run.agentState = action.data;
    }
    const said = [
      ...entry.steering.map((text) => `Steered: ${text}`),
      ...(entry.plan ? [`The plan: ${entry.plan}`] : []),
    ];
    for (const text of [...entry.writes.map(writeLine), ...entry.notes, ...(seen?.notes ?? []), ...said])
      monitorSet.tell("noted", step, text);
    if (!seen || entry.closing) return;
    const {
      display: { format, ...size },
      maxSteps,
      agentState,
    } = run;
    const screenshot = { data, mimeType: `image/${format}`, ...size } as const;
    monitorSet.tell("stepStarted", entry.step, {
      stepIndex: entry.step,
      maxSteps,
      url: seen.url,
      screenshot,
      agentState,
    });
  }
}
