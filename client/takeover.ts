import {
  isGrpcDeadlineError,
  WorkflowUpdateFailedError,
  WorkflowUpdateRPCTimeoutOrCancelledError,
  type WorkflowHandle,
} from "@temporalio/client";
import { ConflictError, messageOf } from "../src/base/errors.js";
import type { BrowserAction } from "../src/loop/actions.js";
import { sealTo } from "../src/store/sealing-key.js";
import type { LiveFrame } from "../src/store/task-records.js";
import { HistoryManager } from "../src/transcript/history-manager.js";
import { handBackUpdate, personInputUpdate, takeOverUpdate } from "../workflows/definitions.js";
import type { TaskClient } from "./task-client.js";

const ANSWER_MS = 15_000;
/** An input waits for the page that it leads to. */
const INPUT_MS = 90_000;

/** One person's use of a task's browser. It goes through the workflow, so the browser may be in any worker. */
export class Takeover {
  constructor(
    private readonly client: TaskClient,
    private readonly id: string,
    private readonly by: string,
  ) {}

  async begin(): Promise<void> {
    const { client, id, by } = this;
    if (!(await client.reader.status(id)).takenBy) await client.services.records.forgetLive(id);
    await this.update(ANSWER_MS, (workflow) => workflow.executeUpdate(takeOverUpdate, { args: [{ by }] }));
  }

  /** What the browser shows now, with a digest that changes whenever the frame does. */
  async frame(): Promise<{ frame: LiveFrame; digest: string } | undefined> {
    const { records, store } = this.client.services;
    const frame = await records.readLive(this.id);
    return frame && { frame, digest: store.cipher.digest(JSON.stringify(frame)) };
  }

  /** @param epoch of the frame that the person was looking at */
  async input(epoch: number, given: BrowserAction): Promise<{ ok: boolean; text: string; waits?: true }> {
    const { client, id, by } = this;
    const { records, store } = client.services;
    const frame = await records.readLive(id);
    if (frame?.epoch !== epoch) throw new ConflictError("That is not the browser that the task has now. Look again.");
    const typed = given.type === "type" || given.type === "dialog" ? given.text : undefined;
    const action = typed ? { ...given, text: "", sealed: sealTo(frame.letterbox, typed) } : given;
    const result = await this.update(INPUT_MS, (workflow) =>
      workflow.executeUpdate(personInputUpdate, { args: [{ by, epoch, action }] }),
    );
    return {
      ok: result.ok,
      text: await new HistoryManager(store.artifacts(id)).resultText(result),
      waits: result.waits,
    };
  }

  async end(): Promise<void> {
    const { client, id, by } = this;
    await this.update(ANSWER_MS, (workflow) => workflow.executeUpdate(handBackUpdate, { args: [{ by }] }));
    await client.services.records.forgetLive(id);
  }

  private async update<T>(withinMs: number, call: (workflow: WorkflowHandle) => Promise<T>): Promise<T> {
    const { client, id } = this;
    if (await client.services.records.readConclusion(id)) throw new ConflictError(`The task "${id}" has finished.`);
    const [workflow, temporal] = await Promise.all([client.workflowOf(id), client.services.temporal()]);
    try {
      return await temporal.client.withDeadline(Date.now() + withinMs, () => call(workflow));
    } catch (error) {
      if (error instanceof WorkflowUpdateFailedError) throw new ConflictError(messageOf(error.cause));
      if (error instanceof WorkflowUpdateRPCTimeoutOrCancelledError || isGrpcDeadlineError(error))
        throw new ConflictError(
          "No worker has answered for this task. Check that one is running, and look before you try again.",
        );
      throw error;
    }
  }
}
