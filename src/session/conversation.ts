import type { Task } from "../loop/task.js";
import { clip } from "../loop/text.js";
import type { Ref } from "../loop/writes.js";
import { resultText, type ToolCall, type Turn, type UserTurn } from "../models/adapter.js";
import type { BriefingEntry, Entry, HistoryManager } from "./history-manager.js";
import type { Observation } from "./observation.js";
import { memoryText, paragraphs, steeringText, taskText, writesText } from "./prompts.js";

interface Setting {
  task: Task;
  maxSteps: number;
  /** Gives the tools in our text the names that the model knows. */
  speak: (text: string) => string;
}

/** Turns transcript entries into what a model is sent. The same entries always give the same turns. */
export async function conversation(
  history: HistoryManager,
  entries: readonly Entry[],
  { task, maxSteps, speak }: Setting,
): Promise<Turn[]> {
  const turns: Turn[] = [];
  let opening = taskText(task);
  let calls: ToolCall[] = [];
  for (const entry of entries) {
    if (entry.kind === "summary") {
      opening = paragraphs(opening, memoryText(entry, await history.writes([entry])));
    } else if (entry.kind === "reply") {
      turns.push({ role: "assistant", text: entry.text, calls: (calls = entry.calls), native: entry.native });
    } else {
      const turn = await userTurn(history, entry, calls, { maxSteps, speak });
      turns.push(turns.length === 0 ? { ...turn, text: paragraphs(opening, turn.text) } : turn);
      if (turn.results.some(({ call, approved }) => call.safetyCheck !== undefined && !approved))
        turns.push(...inWords(turns.splice(-2)));
    }
  }
  return turns;
}

/**
 * A provider refuses a conversation in which a safety check goes unacknowledged, and we acknowledge none that a person
 * has not approved. So such a reply, and what answered it, are told in words.
 */
function inWords(exchange: Turn[]): Turn[] {
  return exchange.map((turn): Turn => {
    if (turn.role === "user") return { ...turn, results: [], text: turnText(turn) };
    const calls = turn.calls.map(({ name, input }) => `I asked for ${name} ${JSON.stringify(input)}.`);
    return { role: "assistant", calls: [], text: paragraphs(turn.text, ...calls) };
  });
}

async function userTurn(
  history: HistoryManager,
  entry: BriefingEntry,
  calls: ToolCall[],
  { maxSteps, speak }: Omit<Setting, "task">,
): Promise<UserTurn> {
  const { artifacts } = history;
  const picture = (ref: Ref) => async () => (await artifacts.get(ref)).toString("base64");
  const seen = entry.observation ? await artifacts.getJson<Observation>(entry.observation) : undefined;
  const results = calls.map(async (call, index) => {
    const result = entry.results[index] ?? { ok: false, text: "Not run." };
    return {
      call,
      ok: result.ok,
      text: speak(await history.resultText(result)).toWellFormed(),
      images: result.images?.map(picture),
      approved: call.safetyCheck === undefined ? undefined : result.approved,
    };
  });
  const left = maxSteps - entry.step;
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
        steeringText(entry.steering),
        ...entry.notes,
        ...(seen?.notes ?? []),
        writesText(entry.writes),
        budget,
        seen?.text ?? "",
      ),
    ).toWellFormed(),
    ...(screenshot && { screenshot: picture(screenshot) }),
  };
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

/** The conversation as one text of about `tokens`. Every turn is in it; it is the longest that are cut. */
export function recordText(turns: readonly Turn[], tokens: number): string {
  const texts = turns.map(turnText);
  let limit = Math.max(...texts.map((text) => text.length));
  const size = () => texts.reduce((sum, text) => sum + Math.min(text.length, limit), 0);
  while (limit > 400 && size() > tokens * CHARACTERS_A_TOKEN) limit = Math.floor(limit * 0.8);
  // The first turn holds the task and the summary before this one.
  return paragraphs(...texts.map((text, index) => (index === 0 ? text : clip(text, limit))));
}

function turnText(turn: Turn): string {
  if (turn.role === "user")
    return [...turn.results.map((result) => `Result: ${resultText(result)}`), turn.text].join("\n");
  const calls = turn.calls.map(({ name, input }) => `Agent called ${name} ${JSON.stringify(input)}`);
  return [turn.text && `Agent said: ${turn.text}`, ...calls].filter(Boolean).join("\n");
}
