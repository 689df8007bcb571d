import type { TaskState } from "./actions.js";
import { emptyJournal, Journal, type JournalData } from "./journal.js";
import type { Briefing, CallResult, Sight, TokenUsage } from "./steps.js";
import type { Ending } from "./task.js";
import type { Ref } from "./writes.js";

/** Everything that the loop knows, as plain JSON, so that it can be carried into another workflow run. */
export interface LoopState {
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
  usage: TokenUsage;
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
    recoveries: 0,
    journal: emptyJournal(),
  };
}

/** What the model has yet to hear. */
export function briefingOf({ transcript, step, results, notes, sight, journal }: LoopState): Briefing {
  return {
    transcript,
    step,
    results,
    notes,
    writes: new Journal(journal).news(),
    observation: sight?.observation ?? null,
  };
}

/** All that is needed of a finished loop to close its transcript and make its result. */
export interface Closing extends Pick<LoopState, "agentState" | "usage" | "recoveries"> {
  ending: Ending;
  briefing: Briefing;
  downloads?: Ref;
}

export function closingOf(state: LoopState, ending: Ending): Closing {
  const { agentState, usage, recoveries } = state;
  return { ending, briefing: briefingOf(state), agentState, usage, recoveries, downloads: state.sight?.downloads };
}

export function addUsage(total: TokenUsage, more: TokenUsage): void {
  for (const key of ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"] as const) {
    if (more[key]) total[key] = (total[key] ?? 0) + more[key];
  }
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
