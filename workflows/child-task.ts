import {
  ApplicationFailure,
  CancellationScope,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  patched,
  setHandler,
  startChild,
  type ChildWorkflowHandle,
} from "@temporalio/workflow";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import type { FileInput } from "../src/config/given-files.js";
import type { TaskOptions } from "../src/config/task-options.js";
import type { TaskFile, TaskResult, WorkflowFile } from "../src/loop/task.js";
import { originOf } from "../src/loop/origin.js";
import type { Decided, OpenRequest } from "../src/loop/requests.js";
import { agentQueue, decisionSignal, requestSignal, TASK_WORKFLOW } from "./definitions.js";
import type { perdureTask } from "./task.js";

/** The options of `startTask` and `runTask`. */
export interface ChildTaskOptions extends Omit<TaskOptions, "files" | "outputSchema"> {
  /** The task's id, and the child workflow's. An id never runs twice: one that has run gives its result. */
  id: string;
  /** @default "default" */
  agent?: string;
  /** Files that the task may upload and read: a path on the worker's machine, content of up to 500 KB in all, or a file of a task that has ended. @default none */
  files?: (FileInput | TaskFile)[];
  /** JSON Schema that `output` must satisfy. @default no output */
  outputSchema?: Record<string, unknown>;
  /** Called in your workflow for each approval, question and repeat. If it gives nothing, the request is left to a person. */
  onRequest?: (request: OpenRequest) => Decided | undefined | Promise<Decided | undefined>;
}

const MAX_CONTENT_BYTES = 500 * 1024;

/** A workflow's arguments are JSON, and are kept in its history. */
function asJson(files: NonNullable<ChildTaskOptions["files"]>): WorkflowFile[] {
  const contents = files.flatMap((file) => (typeof file === "object" && "data" in file ? [file.data] : []));
  if (contents.reduce((sum, { length }) => sum + length, 0) > MAX_CONTENT_BYTES)
    throw ApplicationFailure.nonRetryable(
      "A workflow may give a task 500 KB of content. Give a path, or a file of another task.",
      "UsageError",
    );
  return files.map((file) => {
    if (typeof file === "string" || !("data" in file)) return file;
    const { name, data } = file;
    return typeof data === "string"
      ? { name, data }
      : { name, hex: Array.from(data, (byte) => byte.toString(16).padStart(2, "0")).join("") };
  });
}

/** The handle of the child workflow that `startTask` has started. */
export type ChildTask = ChildWorkflowHandle<typeof perdureTask>;

/** By task. Each run of a workflow has its own copy of this module. */
const listeners = new Map<string, (request: OpenRequest) => Promise<void>>();

/** Starts a task as a child workflow. If the parent is cancelled or ends first, the task is cancelled between two actions. */
export async function startTask(given: ChildTaskOptions): Promise<ChildTask> {
  const { id, agent = "default", onRequest, files, ...rest } = given;
  const options = { ...rest, ...(files && { files: asJson(files) }) };
  const starting = startChild<typeof perdureTask>(TASK_WORKFLOW, {
    workflowId: id,
    taskQueue: agentQueue(agent),
    args: [{ options }],
    parentClosePolicy: ParentClosePolicy.REQUEST_CANCEL,
  });
  listeners.set(id, async (request) => {
    const decided = await onRequest?.(request);
    // The task may have ended meanwhile.
    if (decided) await ignoreErrors((await starting).signal(decisionSignal, { ...decided, request: request.id }));
  });
  // The parent is the user's own workflow, which replays its history. A task of release 0.1 did not mark its news.
  setHandler(requestSignal, (news) =>
    originOf(news) === "task" || !patched("sealed-messages") ? listeners.get(news.task)?.(news.request) : undefined,
  );
  const task = await starting;
  cancelByIdToo(task);
  // A signal with no argument would have nothing to seal.
  const signal = (name: string, argument: object = {}) => task.signal(name, argument);
  return { ...task, signal: signal as ChildTask["signal"] };
}

/** Temporal sends a parent's cancellation to the child's first run. A task that is long, or was migrated, has left that run. */
function cancelByIdToo(task: ChildTask): void {
  const scope = CancellationScope.current();
  let hasEnded = false;
  void ignoreErrors(task.result()).then(() => (hasEnded = true));
  const cancel = async () => {
    if (!hasEnded && patched("cancel-by-id")) await ignoreErrors(getExternalWorkflowHandle(task.workflowId).cancel());
  };
  if (scope.cancellable) void scope.cancelRequested.catch(() => CancellationScope.nonCancellable(cancel));
}

/** As `startTask`, and waits for the result. */
export async function runTask(options: ChildTaskOptions): Promise<TaskResult> {
  return (await startTask(options)).result();
}
