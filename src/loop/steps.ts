import type { Action, BrowserAction, TaskState } from "./actions.js";
import type { SentAgain } from "./audit.js";
import type { CallResult } from "./call-result.js";
import type { Ref } from "./journal/identity.js";
import type { Grant, PastWrite, Proposed, Repeat, Write, WriteEnding, WriteReport } from "./journal/writes.js";
import type { Inquired, ReceiptSteps, RepeatAnswer } from "./receipts/receipt-steps.js";
import type { HumanRequest } from "./requests.js";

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
  /** What the approver is shown. Empty for a browser action, whose proposal the browser builds. */
  summary: string;
  tool?: string;
  /** Digest of the page's address, if the model's provider asked for the approval. */
  page?: string;
  /** The approval is needed only because another action on this page was refused. */
  followUp?: true;
}

/** `by` is present if a person rejected the request, and absent if it expired. */
export type Approval =
  { approved: true; at?: string; tokens?: string[] } | { approved: false; reason?: string; by?: string };

export interface ApprovalContext {
  /** The page is to be searched for its tokens before its browser is given back. */
  findsTokens?: boolean;
  /** What the write does at its address. Absent if no sheet's approval may cover it. */
  operation?: string;
  /** The id of an approval for the same endpoint that has not been used. */
  replaces?: string;
}

/** A proposal, and the unused approval at its endpoint. */
export interface CompareInput {
  approved: Pick<Grant, "tokens"> & { bound: Ref };
  proposed: Pick<Proposed, "stored"> & { bound: Ref };
}

/** One tool call of a reply: its action, or the reason for refusing it, which the model will read. */
export type Call =
  | { action: Action; ticket?: ToolTicket; check?: ApprovalCheck }
  | { error: string; blocked?: true; /** Its provider forbade it, on this page. */ blockedOn?: string };

/** What the pure loop needs for a call of a user's tool and cannot compute: a random id, digests and the time. */
export interface ToolTicket {
  /** Unique among all tasks. */
  id: string;
  /** Absent if the tool is safe to repeat. `subject` is the stored arguments, and `names` are digests of their references. */
  write?: { endpoint: string; subject: Ref; at: string; names?: string[] };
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
  /** The call is known to have changed nothing. */
  idle?: true;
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

/** The parts of a briefing that only a few steps have. */
export interface BriefingFlags {
  /** This is a helper's first briefing. The helper sees no earlier entry. */
  opens?: true;
  /** A helper has ended. Its parent's last reply is at `from`, and `results` answer that reply's calls. */
  resumes?: { from: Ref | null; results: CallResult[] };
  /** The briefing is for a look at a write in doubt, which has a transcript of its own. */
  looks?: true;
  plan?: string;
  /** The briefing warns the model that it makes no progress. */
  nudged?: true;
  /** How many steps the task may take beyond its limit, for rebuilding forms after late approvals. */
  spare?: number;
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
  /** A person gives the actions, in a takeover. */
  byPerson?: true;
  /** A person has stepped in, so no further action of the model's may begin. */
  halt?: boolean;
  /** Why a person must approve the first action. */
  ask?: string;
  /** Lets held writes apply to the journal again, or refuses them with a reason, and then goes on with the interrupted actions. */
  release?: { writes: string[]; refusal?: string };
}

export type Acted =
  /** `results` stop at the first failure. `sight` is null if the page could not be stored. */
  | { kind: "done"; results: CallResult[]; sight: ObservationRef | null; endings: WriteEnding[] }
  /** A write or an action waits for a person. `results` are the earlier actions', and `trace` is the held action's. */
  | { kind: "held"; results: CallResult[]; trace?: CallResult["trace"]; endings: WriteEnding[] }
  /** The browser is gone. `dispatched`: some actions may have run. `atApproval`: none ran past the held action. */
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

/** The store's memory of submissions, for the calls of a user's tools, which pass no gate. @experimental */
export interface MemorySteps {
  /** Claims a call before it is made. Returns the same call by another task, if the store remembers one. */
  claim(write: Write): Promise<PastWrite | undefined>;
  /** Ends the claim, or makes it a doubt, by what the journal now says. */
  align(): Promise<void>;
  /** Whether another task has seen for itself what became of its write. */
  hasOutcome(write: PastWrite): Promise<boolean>;
}

/** The loop's I/O. The task workflow supplies activities, and `Session` supplies plain functions. @experimental */
export interface Steps {
  observe(input: ObserveInput): Promise<Observed>;
  /** `model` is 0 for the agent's own model, 1 for its first fallback, and so on. */
  decide(briefing: Briefing, model: number): Promise<ModelDecision | ModelFailure>;
  act(input: ActInput): Promise<Acted>;
  runTool(input: ToolInput): Promise<ToolOutcome>;
  verify(input: VerifyInput): Promise<Verdict & Partial<Spend>>;
  plan(input: { observation: Ref }): Promise<Planned>;
  compact(input: CompactInput, model: number): Promise<Compacted | ModelFailure>;
  pause(pause: OutagePause): Promise<void>;
  approve(request: Omit<HumanRequest, "kind">, context?: ApprovalContext): Promise<Approval>;
  /** Gives the proposal with its differences from the approval, or null if only tokens differ. */
  compare?(input: CompareInput): Promise<Pick<Proposed, "stored" | "summary"> | null>;
  /** Undefined if nobody answered. */
  question(request: Omit<HumanRequest, "kind">): Promise<string | undefined>;
  /** Resolves when the task is neither paused nor taken over by a person. */
  awaitResume(): Promise<void>;
  /** Asks a person about a write in doubt. */
  ask(repeat: Repeat, inquired: Inquired): Promise<RepeatAnswer>;
  /** Without these, only a person can settle a doubt. */
  receipts?: ReceiptSteps;
  /** Adds to the task's audit trail. */
  audit(entry: SentAgain): Promise<void>;
  /** Absent where there is no store, as in a `Session`. */
  memory?: MemorySteps;
}
