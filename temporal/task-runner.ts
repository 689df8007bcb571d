import type { Client, WorkflowStartOptions } from "@temporalio/client";
import { workflowIdOf } from "../src/batches/batch-records.js";
import type { TaskRunner } from "../src/batches/task-template.js";
import { captions } from "../src/loop/captions.js";
import type { TaskRecords } from "../src/store/task-records.js";
import { foregoneConclusion } from "../src/transcript/conclusion.js";
import type { BatchInput } from "../workflows/batch.js";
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
      if (task.foregone) return void (await records.conclude(foregoneConclusion(id, task.foregone)));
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

    async launchBatch(batch) {
      const [client, { agentQueue }, { BATCH_WORKFLOW }] = await Promise.all([
        connect(),
        import("../workflows/definitions.js"),
        import("../workflows/office.js"),
      ]);
      const { name, run, limits, counts, template, search } = batch;
      const { turns, underWay } = counts;
      const input: BatchInput = { format: 1, name, run, limits, turns, underWay, ...(search && { searches: true }) };
      await startOnce(client, BATCH_WORKFLOW, {
        workflowId: workflowIdOf(batch),
        taskQueue: agentQueue(template.agent),
        args: [input],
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
