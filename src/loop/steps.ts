import type { Action, BrowserAction, TaskState } from "./actions.js";
import type { HumanRequest } from "./requests.js";
import type { Ref, Repeat, Settlement, WriteEnding, WriteReport } from "./journal/writes.js";

export interface TokenUsage {
  /** Every input token, those read from or written to the provider's cache included. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
}

/** What some model calls used. `costUsd` is null if any had no known price, and absent if there were none. */
export interface Spend {
  usage: TokenUsage;
  costUsd?: number | null;
}

/** A model call that gave no reply. `spent`: this model's quota is used up, but another's may not be. */
export interface ModelFailure extends Spend {
  setback: {
    kind: "transient" | "overflow" | "permanent" | "spent";
    message: string;
    retryAfterMs?: number;
    tookMs: number;
  };
}

export interface OutagePause {
  ms: number;
  /** How long the outage will have lasted when this pause is over. */
  outageMs: number;
  problem: string;
}

/** A call that is known to need approval before any browser has looked at it. */
export interface ApprovalCheck {
  id: string;
  reason: string;
  /** For an action that is not the browser's. The browser makes proposals of its own. */
  summary: string;
  /** Digest of the page's address, if the model's provider is behind this. */
  page?: string;
  /** It is asked only because another action on this page was refused. */
  followUp?: true;
}

/** `by` is there if a person rejected it, and not if it lapsed. */
export type Approval = { approved: true; at?: string } | { approved: false; reason?: string; by?: string };

/** One tool call of a reply: lowered to an action, or refused with the reason that the model will read. */
export type Call =
  | { action: Action; ticket?: ToolTicket; check?: ApprovalCheck }
  | { error: string; blocked?: true; /** Its provider forbade it, on this page. */ blockedOn?: string };

/** Comes with a call of one of the user's tools: what the loop needs for it and cannot work out by itself. */
export interface ToolTicket {
  /** Unique among all tasks. */
  id: string;
  /** Absent if the tool is safe to repeat. `subject` is the stored arguments. */
  write?: { endpoint: string; subject: Ref; at: string };
}

export interface ToolInput {
  name: string;
  input: unknown;
  key: string;
  safeToRepeat: boolean;
}

export interface ToolOutcome {
  result: CallResult;
  /** Why it is not known whether the call took effect. */
  doubt?: string;
  /** It is known to have changed nothing. */
  idle?: true;
}

export interface CallResult {
  ok: boolean;
  text: string;
  /** The whole text, when it is too long to travel in the loop's state. */
  full?: Ref;
  /** The JPEGs that the call asked for. */
  images?: Ref[];
  /** A person approved the call's check. */
  approved?: true;
  /** A rule, a hook or a person did not let it run. */
  blocked?: true;
  /** The call failed through no fault of the model: it was passed over, or its browser went while it waited for approval. */
  stopped?: "not_run" | "at_approval";
  /** The control that the call clicked or filled, such as `button "Pay"`. */
  control?: string;
  /** Why the agent's verifier did not accept this call of `finish`. */
  rejected?: string;
  /** What it did, as steps of a routine. */
  trace?: Ref;
}

/** What the browser showed at one moment. */
export interface ObservationRef {
  epoch: number;
  observation: Ref;
  /** The same for two looks at a page that has not changed. */
  page: string;
  checkpoint: Ref | null;
  /** The list of the files that the task has downloaded, if there are any. */
  downloads?: Ref;
}

/** What a briefing says only at a turn of events. */
export interface BriefingFlags {
  /** It is the first of a helper, who sees nothing before it. */
  opens?: true;
  /** A helper has ended. The model that goes on last spoke at `from`, and these are the results of those calls. */
  resumes?: { from: Ref | null; results: CallResult[] };
  plan?: string;
  /** It warns the model that it is getting nowhere. */
  nudged?: true;
}

/** What makes a run a poor example to record a routine from. */
export type Incident = "takeover" | "refused_approval" | "no_progress";

/** All that has happened since the model last spoke. */
export interface Briefing extends BriefingFlags {
  /** Set while a helper is at work. */
  part?: { instruction: string; lastStep: number };
  transcript: Ref | null;
  step: number;
  /** One for each call of the last reply, in order. */
  results: CallResult[];
  notes: string[];
  /** What a person has said to the task. */
  steering: string[];
  writes: WriteReport[];
  declined: string[];
  incidents?: Incident[];
  observation: Ref | null;
  tally: TaskTotals;
}

/** A task's totals so far, for those who watch it. */
export interface TaskTotals extends Spend, Pick<ObservationRef, "downloads"> {
  recoveries: number;
}

export interface ObserveInput {
  step: number;
  /** Where a new browser starts from. Without one it opens the task's start page. */
  checkpoint: Ref | null;
  downloads?: Ref;
  /** An earlier checkpoint, whose page is to be put back first. */
  backTo?: Ref;
}

export interface Observed {
  /** Null while a write waits at the gate for a person. */
  sight: ObservationRef | null;
  endings: WriteEnding[];
}

export interface ActInput {
  step: number;
  /** The lease under which the page was seen. Under any other, the actions must not run. */
  epoch: number;
  actions: BrowserAction[];
  /** A person gives them, in a takeover. */
  byPerson?: true;
  /** A person has stepped in, so none of the model's that has not begun may. */
  halt?: boolean;
  /** Why a person must approve the first of them. */
  ask?: string;
  /** Lets go of what is held at the gate, or refuses it with a reason, and carries on with the actions it interrupted. */
  release?: { write: string; refusal?: string };
}

export type Acted =
  /** `results` stop at the first failure. `sight` is null if the page could not be stored. */
  | { kind: "done"; results: CallResult[]; sight: ObservationRef | null; endings: WriteEnding[] }
  /** A write or an action waits at the gate for a person. `results` are those of the actions before, `trace` its own. */
  | { kind: "held"; results: CallResult[]; trace?: CallResult["trace"]; endings: WriteEnding[] }
  /** The browser is gone. If `dispatched`, some of the actions may have run; if `atApproval`, none past that. */
  | { kind: "lost"; dispatched: boolean; atApproval?: true };

export interface ModelDecision extends Spend {
  transcript: Ref;
  calls: Call[];
  /** The reply's words, given only when it has no calls. */
  text?: string;
  /** The context should be compacted before the next call. */
  crowded?: true;
}

export interface CompactInput extends Briefing {
  agentState: TaskState | null;
  /** What a person wants the summary to attend to. */
  instructions?: string;
}

export interface Compacted extends Spend {
  transcript: Ref;
}

export type Verdict = { pass: true } | { pass: false; reason: string };

export interface VerifyInput extends Pick<Spend, "costUsd"> {
  observation: Ref;
  result: string;
  output?: unknown;
}

/** `problem` says why a plan that was wanted could not be made. */
export interface Planned extends Spend {
  plan?: string;
  problem?: string;
}

/** What the loop needs done. The task workflow supplies activities; `Session` supplies plain functions. */
export interface Steps {
  observe(input: ObserveInput): Promise<Observed>;
  /** `model` is 0 for the agent's own, and counts on through its fallbacks. */
  decide(briefing: Briefing, model: number): Promise<ModelDecision | ModelFailure>;
  act(input: ActInput): Promise<Acted>;
  runTool(input: ToolInput): Promise<ToolOutcome>;
  verify(input: VerifyInput): Promise<Verdict & Partial<Spend>>;
  plan(input: { observation: Ref }): Promise<Planned>;
  compact(input: CompactInput, model: number): Promise<Compacted | ModelFailure>;
  pause(pause: OutagePause): Promise<void>;
  approve(request: Omit<HumanRequest, "kind">): Promise<Approval>;
  /** Undefined if nobody answered. */
  question(request: Omit<HumanRequest, "kind">): Promise<string | undefined>;
  /** Resolves when the state's `directions` no longer hold the task up. */
  awaitResume(): Promise<void>;
  /** `withdrawn`: a takeover has made the question moot. */
  ask(repeat: Repeat): Promise<Settlement | "withdrawn">;
}
