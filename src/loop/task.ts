import type { TaskState } from "./actions.js";
import type { TokenUsage } from "./steps.js";
import type { Ref, Settlement, WriteOutcome } from "./writes.js";

export const DEFAULT_MAX_STEPS = 30;

/** A file of a task: one that it was given, or one that it downloaded. */
export interface StoredFile {
  name: string;
  bytes: number;
  sha256: string;
  content: Ref;
}

/** A download, as a result lists it. */
export interface ResultFile extends Omit<StoredFile, "content"> {
  /** A plain copy on the machine that read the result. Empty where no copy has been made. */
  path: string;
}

/** A task is plain JSON, and holds nothing that grants access: keys and policy belong to the agent. */
export interface Task {
  instruction: string;
  startUrl?: string;
  /** What it may upload. */
  files?: StoredFile[];
  /** JSON Schema that `output` must satisfy. */
  outputSchema?: Record<string, unknown>;
  /** @default the agent's, else 30 */
  maxSteps?: number;
  /** Counted from when the task was accepted, whether or not a worker is up. @default none */
  timeoutMs?: number;
  /** In US dollars. No model call begins once the task has cost this much. @default the agent's, else none */
  maxCostUsd?: number;
}

export type FailureReason =
  | "gave_up"
  | "stuck"
  | "cancelled"
  | "timeout"
  | "budget"
  | "in_doubt"
  | "model_error"
  | "browser_error"
  | "store_error";

/** How a task ended. */
export interface Ending {
  status: "success" | "failure" | "maxSteps";
  reason?: FailureReason;
  result: string;
  output?: unknown;
}

export interface SentWrite {
  step: number;
  method: string;
  url: string;
  /** The GraphQL or RPC operation. */
  operation?: string;
  /** The status of the first response, if there was one. */
  status: number | null;
  outcome: WriteOutcome;
}

export interface TaskResult extends Ending {
  id: string;
  steps: number;
  agentState: TaskState | null;
  tokenUsage: TokenUsage;
  /** Null when the model's price is not known. */
  costUsd: number | null;
  /** How often the task went on in a new browser. */
  recoveries: number;
  files: ResultFile[];
  writes: SentWrite[];
}

/** Something that a task cannot go on without a person's answer to. */
export interface PendingRequest {
  id: string;
  kind: "approval" | "repeat" | "question";
  summary: string;
}

/** A person's answer to a request. `text` is a rejection's reason. */
export interface Decided {
  decision: Settlement | "approve" | "reject";
  text?: string;
}

/** The answers that each kind of request takes. */
export const DECISIONS: Record<PendingRequest["kind"], readonly Decided["decision"][]> = {
  approval: ["approve", "reject"],
  repeat: ["resend", "arrived", "stop"],
  question: [],
};
