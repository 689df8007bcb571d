import type { ModelLimits } from "./model-calls.js";

export interface LoopSettings extends ModelLimits {
  maxSteps: number;
  /** Warns a model that is getting nowhere, and then ends its task as `stuck`. @default true */
  repeatDetector?: boolean;
  /** Every so many steps, the page is marked as one to go back to. @default none */
  checkpointInterval?: number;
  /** How many levels of helpers a task may have under it. @default 2 */
  maxDelegationDepth?: number;
  /** The `plan` step is taken before the first decision. @default false */
  plans?: boolean;
}
