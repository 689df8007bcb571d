import { z } from "zod";
import type { OnRequest } from "../approvals/pending.js";
import type { CommonOptions } from "../config/common-options.js";
import { callback, environment, typed, type OptionsOf } from "../config/option-shapes.js";
import type { TaskOptions } from "../config/task-options.js";
import type { TaskState } from "../loop/actions.js";
import { historyShape, type SerializedHistory } from "../transcript/past-runs.js";
import type { Logger } from "./monitors/logging.js";
import type { LoopMonitor } from "./monitors/loop-monitor.js";

const MAX_STATE_BYTES = 256 * 1024;

/** The options of one run of an `Agent` or a `Session`. */
export interface RunOptions<Output = unknown> extends TaskOptions<Output> {
  /** Cancels the task, between two actions. @default none */
  signal?: AbortSignal;
}

/** The options that `Agent` and `Session` take, and a worker's agents do not. */
export const runnerShape = {
  /** Is called for each approval, question and repeated write, and may answer in a person's place. @default none */
  onRequest: callback<OnRequest>().optional(),
  /** 1 prints each step and 2 prints more detail, unless there is a `monitor`. @default 1 for an `Agent`, 0 for a `Session` */
  verbose: z.literal([0, 1, 2]).optional(),
  /** An object whose methods are called as a run goes on, in place of the printed steps. @default none */
  monitor: z
    .custom<Partial<LoopMonitor>>(
      (value) => typeof value === "object" && value !== null,
      "must be an object with a monitor's methods",
    )
    .optional(),
  /** Is given every log line, whatever `verbose` is. @default none */
  logger: callback<Logger>().optional(),
  /** Earlier runs for the model to remember, as `serialize()` returns them. @default none */
  initialHistory: typed<SerializedHistory>(z.object(historyShape)).optional(),
  /** The model's saved state at the start of the first run. @default the state in `initialHistory` */
  initialState: typed<TaskState>(z.record(z.string(), z.json()))
    .refine((state) => JSON.stringify(state).length <= MAX_STATE_BYTES, "may have 256 KB")
    .optional(),
  /** Keeps the history in the store under this name, and continues from what is already kept there. @default none */
  conversation: z
    .string()
    .regex(/^[^\p{C}]{1,200}$/u, "must be one line of 1 to 200 characters")
    .optional(),
  /** The templates for `promptFromTemplate`: texts by name, or a folder with a NAME.md for each. @default none */
  promptTemplates: z.union([z.string().min(1), z.record(z.string(), z.string())]).optional(),
  /** The variables from which PERDURE_*, TEMPORAL_* and the providers' keys are read. @default process.env */
  env: environment,
};

export interface RunnerOptions extends CommonOptions, OptionsOf<typeof runnerShape> {}
