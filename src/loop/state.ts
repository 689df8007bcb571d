import type { TaskState } from "./actions.js";
import { emptyJournal, Journal, type JournalData } from "./journal.js";
import type { Briefing, CallResult, Sight, Spend } from "./steps.js";
import type { Ending } from "./task.js";
import type { Ref } from "./writes.js";

/** What people have told a running task. It may change at any moment. */
export interface Directions {
  paused: boolean;
  takenOver?: "held" | "handed_back";
  /** A person has sent something in a takeover, perhaps the very thing that the model was asking about. */
  sentByHand?: true;
  /** What the model has yet to read: a person's words, and ours about what a person did. */
  steering: string[];
  notes: string[];
}

export function isHeldUp({ paused, takenOver }: Directions): boolean {
  return paused || takenOver !== undefined;
}

/** Whether what the model has decided was decided in ignorance of something that a person did. */
export function hasSteppedIn(directions: Directions): boolean {
  return isHeldUp(directions) || directions.steering.length + directions.notes.length > 0;
}

/** Everything that the loop knows, as plain JSON, so that it can be carried into another workflow run. */
export interface LoopState extends Spend {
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
  directions: Directions;
  /** The pages on which an action that the provider had flagged was refused, and none approved since. */
  declined: string[];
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
    directions: { paused: false, steering: [], notes: [] },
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
export function briefingOf(state: LoopState): Briefing {
  const { transcript, step, results, notes, declined, sight, journal, directions } = state;
  return {
    transcript,
    step,
    results,
    notes,
    steering: [...directions.steering],
    declined,
    writes: new Journal(journal).news(),
    observation: sight?.observation ?? null,
    tally: {
      usage: { ...state.usage },
      costUsd: state.costUsd,
      recoveries: state.recoveries,
      downloads: sight?.downloads,
    },
  };
}

/** All that is needed of a finished loop to close its transcript and make its result. */
export interface Closing extends Pick<LoopState, "agentState"> {
  ending: Ending;
  briefing: Briefing;
  checkpoint?: Ref | null;
}

export function closingOf(state: LoopState, ending: Ending): Closing {
  return { ending, briefing: briefingOf(state), agentState: state.agentState, checkpoint: state.sight?.checkpoint };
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
