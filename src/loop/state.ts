import type { TaskState } from "./actions.js";
import type { ApprovalState } from "./approvals.js";
import { emptyJournal, Journal, type JournalData } from "./journal.js";
import type { Briefing, CallResult, Sight, Spend } from "./steps.js";
import type { Ending } from "./task.js";
import type { Ref } from "./writes.js";

/** Everything that the loop knows, as plain JSON, so that it can be carried into another workflow run. */
export interface LoopState extends Spend, ApprovalState {
  /** How many replies the model has given. */
  step: number;
  transcript: Ref | null;
  /** The last look at the page. */
  sight: Sight | null;
  /** The page may have changed since `sight`. */
  stale: boolean;
  /** The writes that had been answered when `sight` was taken. */
  inSight: string[];
  /** Results and notes that the model has yet to read. */
  results: CallResult[];
  notes: string[];
  repliesWithoutCall: number;
  crowded: boolean;
  agentState: TaskState | null;
  /** Which of the agent's models is in use, and which have run out of quota. */
  model: number;
  spentModels: number[];
  recoveries: number;
  journal: JournalData;
}

export function initialState(): LoopState {
  return {
    step: 0,
    transcript: null,
    sight: null,
    stale: true,
    inSight: [],
    results: [],
    notes: [],
    repliesWithoutCall: 0,
    crowded: false,
    agentState: null,
    usage: { inputTokens: 0, outputTokens: 0 },
    declined: [],
    model: 0,
    spentModels: [],
    recoveries: 0,
    journal: emptyJournal(),
  };
}

/** What the model has yet to hear. */
export function briefingOf({ transcript, step, results, notes, declined, sight, journal }: LoopState): Briefing {
  return {
    transcript,
    step,
    results,
    notes,
    declined,
    writes: new Journal(journal).news(),
    observation: sight?.observation ?? null,
  };
}

/** All that is needed of a finished loop to close its transcript and make its result. */
export interface Closing extends Pick<LoopState, "agentState" | "usage" | "costUsd" | "recoveries"> {
  ending: Ending;
  briefing: Briefing;
  downloads?: Ref;
}

export function closingOf(state: LoopState, ending: Ending): Closing {
  const { agentState, usage, costUsd, recoveries } = state;
  return {
    ending,
    briefing: briefingOf(state),
    agentState,
    usage,
    costUsd,
    recoveries,
    downloads: state.sight?.downloads,
  };
}

export function addSpend(total: Spend, { usage, costUsd }: Spend): void {
  for (const key of ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"] as const) {
    if (usage[key]) total.usage[key] = (total.usage[key] ?? 0) + usage[key];
  }
  // A sum that leaves a call out would pass for the whole.
  if (costUsd !== undefined)
    total.costUsd = costUsd === null || total.costUsd === null ? null : (total.costUsd ?? 0) + costUsd;
}

/** The model's own notes, kept by `write_state`. They outlive compaction and crashes. */
export class StateStore {
  constructor(private readonly owner: { agentState: TaskState | null } = { agentState: null }) {}

  current(): TaskState | null {
    return this.owner.agentState;
  }

  /** Replaces the state. */
  write(data: TaskState): void {
    this.owner.agentState = data;
  }
}
