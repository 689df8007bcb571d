import type { ModelLimits } from "./model-calls.js";

export interface LoopSettings extends ModelLimits {
  maxSteps: number;
  /** Warns a model that makes no progress, and then ends the task as `stuck`. @default true */
  repeatDetector?: boolean;
  /** Every this many steps, the page is remembered as a place to go back to. @default never */
  checkpointInterval?: number;
  /** How deeply the subtasks that the `delegate` tool starts may be nested. @default 2 */
  maxDelegationDepth?: number;
  /** The `plan` step is taken before the first decision. @default false */
  plans?: boolean;
  /** The agent may send a write again that a receipts page does not show. @default false */
  resends?: boolean;
}

/** The agent's options that the loop reads unchanged. They are copied into the workflow's history when a task begins. */
export const LOOP_OPTIONS = ["modelOutageMs", "repeatDetector", "checkpointInterval", "maxDelegationDepth"] as const;
