import type { Ref } from "../loop/journal/identity.js";
import type { CompactInput } from "../loop/steps.js";
import type { Turn } from "../models/adapter.js";
import type { ModelCaller } from "../models/model-caller.js";
import { ModelError } from "../models/model-error.js";
import { memoryText, paragraphs, SUMMARY_PROMPT } from "../prompts/prompts.js";
import { steeringIn, type Entry, type HistoryManager } from "../transcript/history-manager.js";
import { adviceIn, conversation, estimateTokens, recordText, type ConversationContext } from "./conversation.js";

/** Appends a summary of the model's context to the transcript at `briefed`, and returns the new head. */
export async function compact(
  history: HistoryManager,
  briefed: Ref,
  { step, agentState, instructions }: Pick<CompactInput, "step" | "agentState" | "instructions">,
  setting: ConversationContext,
  caller: ModelCaller,
): Promise<Ref> {
  const entries = await history.view(briefed);
  const { turns, opening } = await conversation(history, entries, setting);
  const writes = await history.writes(await history.context(briefed));
  const memory = {
    summary: await summarize(caller, turns, { opening, instructions }),
    agentState,
    folds: foldsIn(entries),
    advice: entries.flatMap((entry) =>
      entry.kind === "summary" ? entry.advice : entry.kind === "reply" ? [] : adviceIn(entry),
    ),
    steering: entries.flatMap(steeringIn),
  };
  const text = paragraphs(setting.instruction, memoryText(memory, writes));
  const tokens = {
    before: Math.round(estimateTokens(turns)),
    after: Math.round(estimateTokens([{ role: "user", results: [], text }])),
  };
  return history.append(briefed, {
    kind: "summary",
    step,
    ...memory,
    tokens,
    writes: await history.artifacts.putJson(writes),
  });
}

/** The context window may be smaller than stated, so a text that is too long is tried again at half the size. */
export async function summarize(
  caller: ModelCaller,
  turns: readonly Turn[],
  { opening, instructions }: { opening?: number; instructions?: string },
): Promise<string> {
  const system = paragraphs(
    SUMMARY_PROMPT,
    instructions ? `The person who gave the task asks this of the summary:\n${instructions}` : "",
  );
  for (let tokens = Math.min(caller.adapter.contextWindowTokens, estimateTokens(turns)) * 0.6; ; tokens /= 2) {
    try {
      const record = recordText(turns, tokens, opening).toWellFormed();
      const { text } = await caller.complete({
        system,
        tools: [],
        turns: [{ role: "user", results: [], text: record }],
      });
      return text.trim() || "(The summary came back empty.)";
    } catch (error) {
      if (!(error instanceof ModelError && error.kind === "overflow") || tokens < 2000) throw error;
    }
  }
}

/** The `fold` notes of an earlier summary, and those that the model has made since. */
function foldsIn(entries: readonly Entry[]): string[] {
  return entries.flatMap((entry, index) => {
    if (entry.kind !== "reply") return entry.kind === "summary" ? entry.folds : [];
    const next = entries[index + 1];
    const ran = (call: number) => next?.kind === "briefing" && next.results[call]?.ok;
    return entry.calls.flatMap(({ action }, call) => (action?.type === "fold" && ran(call) ? action.summary : []));
  });
}
