import { z } from "zod";
import type { TaskState } from "../loop/actions.js";
import type { CommonOptions } from "../config/common-options.js";
import type { Logger } from "./monitors/logging.js";
import type { LoopMonitor } from "./monitors/loop-monitor.js";
import type { TaskOptions } from "../config/task-options.js";
import { onRequestSchema, type OnRequest } from "../approvals/pending.js";
import { historyShape, type SerializedHistory } from "../transcript/past-runs.js";

const MAX_STATE_BYTES = 256 * 1024;

export interface RunOptions<Output = unknown> extends TaskOptions<Output> {
  /** Cancels the task, between two actions. @default none */
  signal?: AbortSignal;
}

/** What `Agent` and `Session` take, and a worker's agent does not. */
export interface RunnerOptions extends CommonOptions {
  /** Called for each approval, question and repeat. @default none */
  onRequest?: OnRequest;
  /** Above 0, and with no `monitor`, each step is printed. @default 1 for an `Agent`, 0 for a `Session` */
  verbose?: 0 | 1 | 2;
  /** @default none */
  monitor?: Partial<LoopMonitor>;
  /** Given every line, whatever `verbose` is. @default none */
  logger?: Logger;
  /** From `serialize()`. @default none */
  initialHistory?: SerializedHistory;
  /** What the model's saved state is at first. @default that of `initialHistory` */
  initialState?: TaskState;
  /** The name under which the history is kept in the store, and from which it goes on. @default none */
  conversation?: string;
  /** For `promptFromTemplate`: the texts by name, or a folder with NAME.md for each. @default none */
  promptTemplates?: string | Record<string, string>;
  /** Where PERDURE_*, TEMPORAL_* and the providers' keys are read. @default process.env */
  env?: NodeJS.ProcessEnv;
}

export const runnerShape = {
  onRequest: onRequestSchema,
  verbose: z.literal([0, 1, 2]).optional(),
  monitor: z
    .custom((value) => typeof value === "object" && value !== null, "must be an object with a monitor's methods")
    .optional(),
  logger: z.custom((value) => typeof value === "function", "must be a function").optional(),
  initialHistory: z.object(historyShape).optional(),
  initialState: z
    .record(z.string(), z.json())
    .refine((state) => JSON.stringify(state).length <= MAX_STATE_BYTES, "may have 256 KB")
    .optional(),
  conversation: z
    .string()
    .regex(/^[^\p{C}]{1,200}$/u, "must be one line of 1 to 200 characters")
    .optional(),
  promptTemplates: z.union([z.string().min(1), z.record(z.string(), z.string())]).optional(),
  env: z.unknown().optional(),
};
