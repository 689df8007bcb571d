// What a history of loop 1 holds, and what is read from it.
import type { AuditEntry } from "../../src/loop/audit.js";
import type { CallResult } from "../../src/loop/call-result.js";
import type { Ref } from "../../src/loop/journal/identity.js";
import type { TaskSettings } from "../../src/loop/leases.js";
import type { LoopState } from "../../src/loop/state.js";
import type { Briefing, Call, ObservationRef, Spend } from "../../src/loop/steps.js";
import type { Inheritance, InheritedRequest } from "../../workflows/inheritance.js";
import type { OldJournalData } from "../../workflows/old-writes.js";
import type { OldEnding, OldReport } from "./loop-1-writes.js";

export type OldBriefing = Omit<Briefing, "writes"> & { writes: OldReport[]; model?: number };
export type OldTicket = { id: string; write?: { endpoint: string; subject: Ref; at: string } };
export type Reply = Spend & { transcript?: Ref; calls?: Call[]; crowded?: true; setback?: { kind: string } };
export type Looked = { sight?: ObservationRef | null; endings?: OldEnding[] };
export type Acted = Looked & { kind: "done" | "held"; results: CallResult[]; trace?: Ref };
export type ActInput = { actions: unknown[]; byPerson?: true; release?: object };

export interface OldInput {
  options?: object;
  carried?: {
    terms: TaskSettings;
    state: Omit<LoopState, "journal"> & { journal: OldJournalData; inSight: string[] };
    lease: { epoch: number; queue?: string };
    seals?: string[];
  };
}

export interface OldRun extends Inheritance {
  /** In place of the journal of `state`, which is empty. */
  journal: OldJournalData;
  isCancelled?: boolean;
  /** What it may not have added to the audit trail yet. */
  unlogged: { entries: AuditEntry[]; proposal?: Ref }[];
  /** `inTakeover`: it is about something that a person did. */
  requests: (InheritedRequest & { inTakeover: boolean })[];
}
