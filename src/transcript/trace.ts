import type { Action, TaskState } from "../loop/actions.js";
import type { TokenUsage } from "../loop/steps.js";
import type { TaskResult } from "../loop/task.js";
import type { Ref, WriteReport } from "../loop/journal/writes.js";
import type { Artifacts } from "../store/store.js";
import { HistoryManager, type BriefingEntry, type Entry, type ReplyEntry } from "./history-manager.js";
import type { Observation } from "./observation.js";

/** One step, for people and programs that look back on a task. */
export interface SemanticStep {
  /** From 0. */
  stepIndex: number;
  /** The page that the model saw before it replied. */
  url: string;
  screenshotBase64: string;
  thinking?: string;
  /** `action` is null for a call whose arguments were refused. */
  actions: { tool: string; action: Action | null; outcome: { ok: boolean; text: string; error?: string } }[];
  agentState: TaskState | null;
  tokenUsage: TokenUsage;
  durationMs: number;
}

export interface RunResult<Output = unknown> extends TaskResult {
  output?: Output;
  history: SemanticStep[];
}

/** What a task did, in the order that it happened. Steps count from 1. */
export type TaskEvent = { step: number } & (
  | { type: "page"; url: string }
  | { type: "note"; text: string }
  | { type: "steering"; text: string }
  | { type: "thinking"; text: string }
  | { type: "call"; tool: string; input: unknown }
  | { type: "result"; ok: boolean; text: string }
  | { type: "write"; write: WriteReport }
  | { type: "compaction" }
);

/** Reads a transcript as it grows, giving each event once. */
export class EventReader {
  private readonly history: HistoryManager;
  private next = 0;
  private head: Ref | null = null;
  private url = "";

  constructor(artifacts: Artifacts) {
    this.history = new HistoryManager(artifacts);
  }

  async read(head: Ref | null): Promise<TaskEvent[]> {
    if (head === this.head) return [];
    const entries = await this.history.from(head, this.next);
    const events: TaskEvent[] = [];
    for (const entry of entries) events.push(...(await this.eventsOf(entry)));
    this.next += entries.length;
    this.head = head;
    return events;
  }

  private async eventsOf(entry: Entry): Promise<TaskEvent[]> {
    const { step } = entry;
    if (entry.kind === "summary") return [{ type: "compaction", step }];
    if (entry.kind === "reply") {
      const calls = entry.calls.map(({ name, input }): TaskEvent => ({ type: "call", step, tool: name, input }));
      return entry.text.trim() ? [{ type: "thinking", step, text: entry.text }, ...calls] : calls;
    }
    const events: TaskEvent[] = [];
    for (const result of entry.results)
      events.push({ type: "result", step, ok: result.ok, text: await this.history.resultText(result) });
    events.push(...entry.writes.map((write): TaskEvent => ({ type: "write", step, write })));
    const seen = entry.observation ? await this.history.artifacts.getJson<Observation>(entry.observation) : undefined;
    events.push(...[...entry.notes, ...(seen?.notes ?? [])].map((text): TaskEvent => ({ type: "note", step, text })));
    if (entry.plan) events.push({ type: "note", step, text: `The plan: ${entry.plan}` });
    events.push(...entry.steering.map((text): TaskEvent => ({ type: "steering", step, text })));
    if (seen && seen.url !== this.url) events.push({ type: "page", step, url: (this.url = seen.url) });
    return events;
  }
}

export async function semanticSteps(
  artifacts: Artifacts,
  head: Ref | null,
  agentState: TaskState | null = null,
): Promise<SemanticStep[]> {
  const history = new HistoryManager(artifacts);
  const entries = await history.from(head);
  const steps: SemanticStep[] = [];
  for (const [index, reply] of entries.entries()) {
    const [before, after] = [entries[index - 1], entries[index + 1]];
    if (reply.kind !== "reply" || before?.kind !== "briefing" || !before.observation) continue;
    const { url, screenshot } = await artifacts.getJson<Observation>(before.observation);
    const actions = await actionsOf(history, reply, after?.kind === "briefing" ? after : undefined);
    for (const { action, outcome } of actions)
      if (action?.type === "writeState" && outcome.ok && !before.part) agentState = action.data;
    steps.push({
      stepIndex: reply.step - 1,
      url,
      actions,
      agentState,
      tokenUsage: reply.usage,
      screenshotBase64: screenshot ? (await artifacts.get(screenshot)).toString("base64") : "",
      ...(reply.text && { thinking: reply.text }),
      durationMs: Date.parse((after ?? reply).at) - Date.parse(before.at),
    });
  }
  return steps;
}

function actionsOf(
  history: HistoryManager,
  reply: ReplyEntry,
  after: BriefingEntry | undefined,
): Promise<SemanticStep["actions"]> {
  return Promise.all(
    reply.calls.map(async ({ name, action = null }, index) => {
      const result = after?.results[index] ?? { ok: false, text: "The task ended before this call had a result." };
      const text = await history.resultText(result);
      return { tool: name, action, outcome: { ok: result.ok, text, ...(!result.ok && { error: text }) } };
    }),
  );
}
