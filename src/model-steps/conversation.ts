import { clip } from "../base/text.js";
import type { Ref } from "../loop/journal/identity.js";
import { notRun } from "../loop/messages.js";
import type { CallResult } from "../loop/call-result.js";
import type { Task } from "../loop/task.js";
import { resultText, type ToolCall, type Turn, type UserTurn } from "../models/adapter.js";
import {
  AS_HELPER,
  memoryText,
  paragraphs,
  planText,
  stateText,
  steeringText,
  taskText,
  tipsText,
  writesText,
} from "../prompts/prompts.js";
import type { BriefingEntry, Entry, HistoryManager, ReplyEntry } from "../transcript/history-manager.js";
import type { Observation } from "../transcript/observation.js";
import { pastTurns, type SerializedHistory } from "../transcript/past-runs.js";

export interface ConversationContext {
  instruction: string;
  maxSteps: number;
  past?: SerializedHistory;
  lastRun?: Task["lastRun"];
  /** Replaces the usual tool names in a text with the names that the model knows. */
  speak: (text: string) => string;
  /** The model's present tools. `deferrable` are those that need not be declared from the start. */
  offered?: NonNullable<ReplyEntry["offered"]> & { deferrable: string[] };
}

/**
 * Turns the entries that a model sees into what it is sent. The same entries always give the same turns.
 * `opening` is the place of the turn that has the task.
 */
export async function conversation(
  history: HistoryManager,
  entries: readonly Entry[],
  { instruction, past, lastRun, speak, offered, ...setting }: ConversationContext,
): Promise<{ turns: Turn[]; opening: number }> {
  const { part } = entries.findLast((entry) => entry.kind === "briefing") ?? {};
  const isWhole = !part && entries[0]?.kind !== "summary";
  const before = isWhole && past ? pastTurns(past) : [];
  const maxSteps = part?.lastStep ?? setting.maxSteps;
  const replies = entries.filter((entry) => entry.kind === "reply");
  const lastChange = replies.findLast((reply) => offered && reply.offered && reply.offered.digest !== offered.digest);
  const turns: Turn[] = [];
  let opening = part
    ? paragraphs(taskText(part.instruction), AS_HELPER)
    : paragraphs(taskText(instruction), lastRun?.text ?? "");
  if (isWhole) opening = paragraphs(opening, stateText(past?.agentState ?? lastRun?.state));
  let last: (ReplyEntry & Entry) | undefined;
  for (const entry of entries) {
    if (entry.kind === "summary") {
      opening = paragraphs(opening, memoryText(entry, await history.writes([entry])));
    } else if (entry.kind === "reply") {
      const { text, calls, native } = (last = entry);
      turns.push({
        role: "assistant",
        text,
        calls,
        native,
        ...(entry.index <= (lastChange?.index ?? -1) && { outdated: true }),
      });
    } else {
      const turn = await userTurn(history, entry, last?.calls ?? [], { maxSteps, speak });
      turns.push(turns.length === 0 ? { ...turn, text: paragraphs(opening, turn.text) } : turn);
      const unacknowledged = turn.results.some(({ call, approved }) => call.safetyCheck !== undefined && !approved);
      if (last?.replayed || unacknowledged) turns.push(...inWords(turns.splice(-2), last?.replayed));
      else if (last && offered) noteAdditions(turn, last, replies, offered);
    }
  }
  return { turns: [...before, ...turns], opening: before.length };
}

/** Marks the tools that first appeared after a call of a user's tool as added by that call. */
function noteAdditions(
  turn: UserTurn,
  reply: ReplyEntry,
  replies: ReplyEntry[],
  now: NonNullable<ConversationContext["offered"]>,
): void {
  const place = replies.indexOf(reply);
  const adder = turn.results.findLast(({ ok }, index) => ok && reply.calls[index]?.action?.type === "tool");
  const next = replies.slice(place + 1).find((each) => each.offered)?.offered ?? now;
  const isNew = (name: string) => !replies.slice(0, place + 1).some((each) => each.offered?.tools.includes(name));
  const adds = adder ? now.deferrable.filter((name) => next.tools.includes(name) && isNew(name)) : [];
  if (adder && adds.length > 0) adder.adds = adds;
}

/**
 * Turns calls and results into plain text, for two cases. A routine's steps are not calls of the model's tools. And a
 * provider refuses a conversation with a safety check that is not acknowledged, which only a person's approval does.
 */
function inWords(exchange: Turn[], replayed = false): Turn[] {
  return exchange.map((turn): Turn => {
    if (turn.role === "user") return { ...turn, results: [], text: turnText(turn) };
    const calls = turn.calls.map(({ name, input }) => {
      return replayed
        ? `A recorded routine went on for me: ${(input as { step: string }).step}`
        : `I asked for ${name} ${JSON.stringify(input)}.`;
    });
    return { role: "assistant", calls: [], text: paragraphs(turn.text, calls.join("\n")).toWellFormed() };
  });
}

async function userTurn(
  history: HistoryManager,
  entry: BriefingEntry,
  calls: ToolCall[],
  { maxSteps, speak }: Pick<ConversationContext, "maxSteps" | "speak">,
): Promise<UserTurn> {
  const { artifacts } = history;
  const { inherited } = entry;
  const picture = (ref: Ref) => async () => (await artifacts.get(ref)).toString("base64");
  const seen = entry.observation ? await artifacts.getJson<Observation>(entry.observation) : undefined;
  const results = calls.map(async (call, index) => {
    const result: CallResult = entry.results[index] ?? notRun("Not run.");
    return {
      call,
      ok: result.ok,
      text: speak(await history.resultText(result)).toWellFormed(),
      images: result.images?.map(picture),
      notRun: result.stopped === "not_run",
      openedTab: result.openedTab,
      approved: call.safetyCheck === undefined ? undefined : result.approved,
    };
  });
  const left = maxSteps + (entry.part ? 0 : (entry.spare ?? 0)) - entry.step;
  const warning = left > 3 ? "" : left === 1 ? " It is your last: call finish." : ` You have ${left} left.`;
  const budget = `Step ${entry.step + 1} is next.${warning}`;
  const { screenshot, url, tabs } = seen ?? {};
  return {
    role: "user",
    url,
    tabs,
    results: await Promise.all(results),
    text: speak(
      paragraphs(
        steeringText([...(inherited?.steering ?? []), ...entry.steering]),
        ...adviceIn(entry),
        ...entry.notes,
        ...(seen?.notes ?? []),
        writesText(
          inherited?.writes ?? [],
          entry.opens ? "Writes of the larger task so far:" : "Writes by the helper:",
        ),
        writesText(entry.writes),
        tipsText(seen?.tips),
        budget,
        seen?.text ?? "",
      ),
    ).toWellFormed(),
    ...(screenshot && { screenshot: picture(screenshot) }),
  };
}

export function adviceIn({ plan, hint }: BriefingEntry): string[] {
  return [plan && planText(plan), hint].filter((text) => text !== undefined);
}

const CHARACTERS_A_TOKEN = 3;
const SCREENSHOT_TOKENS = 12_000;

/** For servers that report no usage. It errs on the high side. */
export function estimateTokens(turns: readonly Turn[]): number {
  return (
    turns.reduce((sum, turn) => sum + turnText(turn).length, 0) / CHARACTERS_A_TOKEN +
    Math.min(SCREENSHOT_TOKENS, turns.length * 600)
  );
}

/** The conversation as one text of about `tokens`. Every turn is included, and the longest are cut. */
export function recordText(turns: readonly Turn[], tokens: number, opening = -1): string {
  const texts = turns.map(turnText);
  let limit = Math.max(...texts.map((text) => text.length));
  const size = () => texts.reduce((sum, text) => sum + Math.min(text.length, limit), 0);
  while (limit > 400 && size() > tokens * CHARACTERS_A_TOKEN) limit = Math.floor(limit * 0.8);
  // The opening turn holds the task and the summary before this one.
  return paragraphs(...texts.map((text, index) => (index === opening ? text : clip(text, limit))));
}

function turnText(turn: Turn): string {
  if (turn.role === "user")
    return [...turn.results.map((result) => `Result: ${resultText(result)}`), turn.text].join("\n");
  const calls = turn.calls.map(({ name, input }) => `Agent called ${name} ${JSON.stringify(input)}`);
  return [turn.text && `Agent said: ${turn.text}`, ...calls].filter(Boolean).join("\n");
}
