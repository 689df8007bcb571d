import type { TaskState } from "./actions.js";
import type { CheckpointMarks } from "./checkpoint-manager.js";
import { receive, type Directions, type Message } from "./directions.js";
import { emptyJournal, type JournalData } from "./journal/journal-data.js";
import { Journal } from "./journal/journal.js";
import type { Ref } from "./journal/identity.js";
import type { SentSubmission } from "./journal/writes.js";
import { initialProgress, type ProgressData } from "./repeat-detector.js";
import type { CallResult } from "./call-result.js";
import { type Briefing, type ObservationRef, type Spend, type BriefingFlags, type Incident } from "./steps.js";
import type { Ending } from "./task.js";

/** A model that has delegated, and waits for its helper. */
export interface Parent extends Pick<LoopState, "transcript" | "results" | "agentState" | "crowded"> {
  /** Which of `results` the helper's report is to replace. */
  call: number;
  /** The step of the helper's first reply. */
  firstStep?: number;
  part: NonNullable<Briefing["part"]>;
}

/** Everything that the loop knows, as plain JSON, so that it can be carried into another workflow run. */
export interface LoopState extends Spend {
  /** How many replies the model has given. */
  step: number;
  transcript: Ref | null;
  /** The last look at the page. */
  sight: ObservationRef | null;
  /** The page may have changed since `sight`. */
  stale: boolean;
  /** Results and notes that the model has yet to read. */
  results: CallResult[];
  notes: string[];
  turning: BriefingFlags;
  directions: Directions;
  /** Outermost first. */
  parents: Parent[];
  repeats: ProgressData;
  marks: CheckpointMarks;
  /** The pages on which an action that the provider had flagged was refused, and none approved since. */
  declined: string[];
  /** Each kind of incident that the task has had. */
  incidents?: Incident[];
  repliesWithoutCall: number;
  crowded: boolean;
  agentState: TaskState | null;
  /** Which of the agent's models is in use, and which have run out of quota. */
  model: number;
  spentModels: number[];
  recoveries: number;
  /** The browser was given back during a wait for approval, so the next browser does not count as a recovery. */
  rested?: true;
  /** The refusals that a `finish` has been turned down for. */
  warned?: string[];
  /** @internal The doubt whose question was last put off, to see whether it still stands. */
  putOff?: string;
  /** The latest rejections: what was proposed, and who said no to it and why. */
  rejected?: [proposed: string, words: string][];
  /** The latest approvals of held writes, each with its browser's lease. */
  approved?: [proposed: string, epoch: number][];
  /** Giving the browser back has made the same approval needed twice, so the task now keeps its browser. */
  keepsBrowser?: true;
  /** The steps that do not count toward the limit, since they rebuilt a form after a late approval. */
  spared?: number;
  /** While a form is rebuilt: the step at which that began, and how many steps it may take. */
  rebuilding?: { from: number; steps: number };
  journal: JournalData;
}

/** @param messages what was said to the task before it began */
export function initialState(agentState: TaskState | null = null, messages: readonly Message[] = []): LoopState {
  const directions: Directions = { paused: false, steering: [], notes: [], queued: [] };
  for (const message of messages) receive(directions, message);
  return {
    step: 0,
    transcript: null,
    sight: null,
    stale: true,
    results: [],
    notes: [],
    turning: {},
    directions,
    parents: [],
    repeats: initialProgress(),
    marks: [],
    repliesWithoutCall: 0,
    crowded: false,
    agentState,
    usage: { inputTokens: 0, outputTokens: 0 },
    declined: [],
    model: 0,
    spentModels: [],
    recoveries: 0,
    journal: emptyJournal(),
  };
}

export function noteIncident(state: LoopState, incident: Incident): void {
  state.incidents = [...new Set([...(state.incidents ?? []), incident])];
}

/** What the model has yet to hear. */
export function briefingOf(state: LoopState): Briefing {
  const { transcript, step, results, notes, declined, sight, journal, directions } = state;
  return {
    ...state.turning,
    part: state.parents.at(-1)?.part,
    transcript,
    step,
    results,
    notes,
    steering: [...directions.steering],
    declined,
    incidents: state.incidents,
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
export interface FinishedLoop extends Pick<LoopState, "agentState"> {
  ending: Ending;
  briefing: Briefing;
  checkpoint?: Ref | null;
  /** Notes on what became of the task's routine. */
  learnt?: string[];
  /** The task had an approval rule. */
  asks?: boolean;
  verified?: boolean;
  /** What it leaves for the store to remember. */
  carrying?: SentSubmission[];
}

export function finishedLoopOf(state: LoopState, ending: Ending): FinishedLoop {
  const { agentState } = state.parents[0] ?? state;
  return { ending, briefing: briefingOf(state), agentState, checkpoint: state.sight?.checkpoint };
}

export function addSpend(total: Spend, { usage, costUsd }: Spend): void {
  for (const key of ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"] as const) {
    if (usage[key]) total.usage[key] = (total.usage[key] ?? 0) + usage[key];
  }
  // One call of unknown cost makes the total unknown.
  if (costUsd !== undefined)
    total.costUsd = costUsd === null || total.costUsd === null ? null : (total.costUsd ?? 0) + costUsd;
}

/** The model's own notes, kept by `write_state`. They outlive compaction and crashes. @experimental */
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

/** A few more than it took to get there, for a sign-in. */
const SPARE_STEPS = 5;

/** The task must find its way back to what has been approved. */
export function allowRebuilding(state: LoopState): void {
  endRebuilding(state);
  state.rebuilding = { from: state.step, steps: state.step - (state.spared ?? 0) + SPARE_STEPS };
}

/** How many steps the task may take beyond its limit. What a rebuilding has not used is lost once its approval is. */
export function spareSteps(state: LoopState): number {
  if (state.journal.grants.length === 0) endRebuilding(state);
  return (state.spared ?? 0) + (state.rebuilding?.steps ?? 0);
}

function endRebuilding(state: LoopState): void {
  const { rebuilding, step, spared = 0 } = state;
  if (rebuilding) state.spared = spared + Math.min(step - rebuilding.from, rebuilding.steps);
  delete state.rebuilding;
}
