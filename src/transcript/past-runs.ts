import { z } from "zod";
import { clip, oneLine } from "../base/text.js";
import type { Checkpoint } from "../browser/context/checkpoint.js";
import type { TaskState } from "../loop/actions.js";
import type { Message } from "../loop/directions.js";
import { isOpenDoubt, type Task } from "../loop/task.js";
import type { Turn } from "../models/adapter.js";
import { paragraphs, writesText } from "../prompts/prompts.js";
import type { Artifacts } from "../store/store.js";
import type { Conclusion } from "../store/task-records.js";
import type { SemanticStep } from "./trace.js";

export const HISTORY_FORMAT = 1;
const MAX_RUNS = 30;
const MAX_STEPS = 40;
const MAX_CHARACTERS = 40_000;

/** A finished run, as later runs are told of it. */
export interface PastRun {
  id: string;
  instruction: string;
  /** The run only went on with an earlier run's task. */
  continued?: true;
  /** What a person said to the run. */
  messages: string[];
  /** The results of its last actions, in words. */
  steps: string[];
  writes: string;
  status: "success" | "failure" | "maxSteps";
  result: string;
  url: string | null;
}

/** What an agent or a session remembers of its runs. It is plain JSON. */
export interface SerializedHistory {
  format: typeof HISTORY_FORMAT;
  /** A summary of the runs that came before `runs`, once they have been compacted. */
  summary?: string;
  runs: PastRun[];
  agentState: TaskState | null;
}

/** All that a task takes over from the runs before it. */
export interface EarlierRuns {
  history: SerializedHistory;
  browser?: Checkpoint;
  /** Messages that were sent before the task began. */
  messages?: Message[];
}

const lines = z.array(z.string());

export const historyShape = {
  format: z.literal(HISTORY_FORMAT, "is not one that this Perdure reads; give what serialize() gave"),
  summary: z.string().optional(),
  runs: z.array(
    z.object({
      id: z.string(),
      instruction: z.string(),
      continued: z.literal(true).optional(),
      messages: lines,
      steps: lines,
      writes: z.string(),
      status: z.enum(["success", "failure", "maxSteps"]),
      result: z.string(),
      url: z.string().nullable(),
    }),
  ),
  agentState: z.record(z.string(), z.unknown()).nullable(),
};

export function pastRun(
  instruction: string,
  { result, writes, url }: Conclusion,
  history: SemanticStep[],
  messages: string[],
): PastRun {
  const done = history.flatMap(({ actions }) => actions).filter(({ action }) => action && action.type !== "terminate");
  const steps = done.slice(-MAX_STEPS).map(({ tool, action, outcome }) => {
    const typed = action?.type === "type" ? ` ${JSON.stringify(clip(action.text, 100))}` : "";
    // A later run's refs may have the same numbers, and page content is not kept.
    const said = oneLine(outcome.text.replace(/<page_content>[^]*<\/page_content>|\[ref=e\d+\]/g, ""));
    return clip(`${tool}${typed}: ${outcome.ok ? "" : "failed. "}${said}`, 200);
  });
  const output = result.output === undefined ? "" : `\n${JSON.stringify(result.output)}`;
  const recalled = writes.filter((write, index) => isOpenDoubt(write) || index >= writes.length - 20);
  return {
    id: result.id,
    instruction: clip(instruction, 4000),
    messages: messages.slice(-10).map((text) => clip(text, 1000)),
    steps,
    writes: clip(writesText(recalled), 4000),
    status: result.status,
    result: clip(result.result + output, 8000),
    url: url && clip(url, 1000),
  };
}

/** The history with one more run. To stay within its limits, the oldest runs lose their steps, and then go. */
export function withRun(history: SerializedHistory, run: PastRun, agentState: TaskState | null): SerializedHistory {
  const runs = [...history.runs, run].slice(-MAX_RUNS);
  const isLong = () => JSON.stringify(runs).length > MAX_CHARACTERS;
  for (const [index, each] of runs.entries()) if (isLong()) runs[index] = { ...each, steps: [] };
  while (runs.length > 1 && isLong()) runs.shift();
  return { ...history, runs, agentState };
}

/** Two turns for each past run. They stay the same from run to run, which keeps the provider's cache valid. */
export function pastTurns({ summary, runs }: SerializedHistory): Turn[] {
  const exchange = (asked: string, answer: string): Turn[] => [
    { role: "user", results: [], text: asked.toWellFormed() },
    { role: "assistant", calls: [], text: answer.toWellFormed() },
  ];
  return [
    ...(summary ? exchange("What has been done in this browser before?", summary) : []),
    ...runs.flatMap(({ instruction, messages, steps, writes, status, result, url }) =>
      exchange(
        paragraphs(`An earlier task, which is over:\n${instruction}`, ...messages),
        paragraphs(steps.join("\n"), writes, `It ended with ${status}${url ? `, at ${url}` : ""}: ${result}`),
      ),
    ),
  ];
}

/** Stores the earlier runs, and returns the task with a reference to them. */
export async function withEarlier(task: Task, earlier: EarlierRuns | undefined, artifacts: Artifacts): Promise<Task> {
  const { history, browser, messages = [] } = earlier ?? {};
  const hasAny =
    history && (history.summary || history.runs.length > 0 || history.agentState || browser || messages.length > 0);
  return hasAny ? { ...task, earlier: await artifacts.putJson(earlier) } : task;
}
