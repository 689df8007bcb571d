import {
  CancellationScope,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  patched,
  setHandler,
  startChild,
  type ChildWorkflowHandle,
} from "@temporalio/workflow";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import type { TaskOptions } from "../src/config/task-options.js";
import { originOf } from "../src/loop/origin.js";
import type { Decided, OpenRequest } from "../src/loop/requests.js";
import type { TaskResult } from "../src/loop/task.js";
import { agentQueue, decisionSignal, requestSignal, TASK_WORKFLOW } from "./definitions.js";
import type { perdureTask } from "./task.js";

/** The options of `startTask` and `runTask`. */
export interface ChildTaskOptions extends Omit<TaskOptions, "files" | "outputSchema"> {
  /** The task's id, and the child workflow's. An id never runs twice: one that has run gives its result. */
  id: string;
  /** @default "default" */
  agent?: string;
  /** JSON Schema that `output` must satisfy. @default no output */
  outputSchema?: Record<string, unknown>;
  /** Called in your workflow for each approval, question and repeat. If it gives nothing, the request is left to a person. */
  onRequest?: (request: OpenRequest) => Decided | undefined | Promise<Decided | undefined>;
}

/** The handle of the child workflow that `startTask` has started. */
export type ChildTask = ChildWorkflowHandle<typeof perdureTask>;

/** By task. Each run of a workflow has its own copy of this module. */
const listeners = new Map<string, (request: OpenRequest) => Promise<void>>();

/** Starts a task as a child workflow. If the parent is cancelled or ends first, the task is cancelled between two actions. */
export async function startTask(given: ChildTaskOptions): Promise<ChildTask> {
  const { id, agent = "default", onRequest, ...options } = given;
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
