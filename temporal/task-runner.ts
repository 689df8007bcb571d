import type { Client, WorkflowStartOptions } from "@temporalio/client";
import type { TaskRunner } from "../src/batches/task-template.js";
import { captions } from "../src/loop/captions.js";
import type { TaskRecords } from "../src/store/task-records.js";
import type { StatusMemo } from "../workflows/definitions.js";

/** Starts a workflow, unless one with its id is running or has run. */
export async function startOnce(client: Client, type: string, options: WorkflowStartOptions): Promise<void> {
  const { WorkflowExecutionAlreadyStartedError } = await import("@temporalio/client");
  try {
    const once = { workflowIdReusePolicy: "REJECT_DUPLICATE", workflowIdConflictPolicy: "USE_EXISTING" } as const;
    await client.workflow.start(type, { ...options, ...once });
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  }
}

/** The one way in which a task's workflow is started, by a client, a batch or a schedule. */
export function taskRunner(records: TaskRecords, connect: () => Promise<Client>): TaskRunner {
  return {
    async launch({ id, agent, task }) {
      if ((await records.hasBegun(id)) || (await records.readConclusion(id))) return;
      const [client, { agentQueue, TASK_WORKFLOW }] = await Promise.all([
        connect(),
        import("../workflows/definitions.js"),
      ]);
      await startOnce(client, TASK_WORKFLOW, {
        workflowId: id,
        taskQueue: agentQueue(agent),
        args: [{ task }],
        staticSummary: captions.task(agent),
      });
    },

    async look(id) {
      const [client, { WorkflowNotFoundError }] = await Promise.all([connect(), import("@temporalio/client")]);
      try {
        const { status, memo } = await client.workflow.getHandle(id).describe();
        if (status.name !== "RUNNING" && status.name !== "CONTINUED_AS_NEW") return "gone";
        const { state } = (memo?.perdure ?? {}) as Partial<StatusMemo>;
        return state === "waiting" || state === "paused" ? "resting" : "working";
      } catch (error) {
        if (error instanceof WorkflowNotFoundError) return "gone";
        throw error;
      }
    },
  };
}
