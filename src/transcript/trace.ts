import type { Action, TaskState } from "../loop/actions.js";
import type { Ref } from "../loop/journal/identity.js";
import type { WriteReport } from "../loop/journal/writes.js";
import type { CallResult } from "../loop/call-result.js";
import type { TokenUsage } from "../loop/steps.js";
import type { TaskResult } from "../loop/task.js";
import type { Artifacts } from "../store/store.js";
import { stepsOf, TranscriptReader, type LoadedEntry } from "./transcript-reader.js";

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

/** What a run of an `Agent` or a `Session` returns: the task's result, with its steps in `history`. */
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
  private readonly reader = new TranscriptReader();
  private url = "";

  constructor(private readonly artifacts: Artifacts) {}

  async read(head: Ref | null): Promise<TaskEvent[]> {
    return (await this.reader.read(this.artifacts, head)).flatMap((entry) => [...this.eventsOf(entry)]);
  }

  private *eventsOf(entry: LoadedEntry): Generator<TaskEvent> {
    const { step } = entry;
    if (entry.kind === "summary") yield { type: "compaction", step };
    if (entry.kind === "reply") {
      if (entry.text.trim()) yield { type: "thinking", step, text: entry.text };
      for (const { name, input } of entry.calls) yield { type: "call", step, tool: name, input };
    }
    if (entry.kind !== "briefing") return;
    for (const { ok, text } of entry.results) yield { type: "result", step, ok, text };
    for (const write of entry.writes) yield { type: "write", step, write };
    for (const text of entry.notes) yield { type: "note", step, text };
    if (entry.plan) yield { type: "note", step, text: `The plan: ${entry.plan}` };
    for (const text of entry.steering) yield { type: "steering", step, text };
    if (entry.page && entry.page.url !== this.url) yield { type: "page", step, url: (this.url = entry.page.url) };
  }
}

const NO_RESULT = { ok: false, text: "The task ended before this call had a result." };

export const outcomeOf = ({ ok, text }: CallResult = NO_RESULT) => ({ ok, text, ...(!ok && { error: text }) });

export function semanticSteps(entries: readonly LoadedEntry[]): SemanticStep[] {
  return stepsOf(entries).flatMap(({ step, reply, calls, briefings: [after] }, index, steps) => {
    const before = steps[index - 1]?.briefings.at(-1);
    if (!reply || !before?.page) return [];
    return {
      stepIndex: step - 1,
      url: before.page.url,
      actions: calls.map(({ name, action = null, result }) => ({ tool: name, action, outcome: outcomeOf(result) })),
      agentState: (after ?? before).agentState,
      tokenUsage: reply.usage,
      screenshotBase64: before.screenshot.toString("base64"),
      ...(reply.text && { thinking: reply.text }),
      durationMs: Date.parse((after ?? reply).at) - Date.parse(before.at),
    };
  });
}
